/* Finding, splitting and replacing in a tenant's strings, by text or by regex. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/builtins/numbers.h"
#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/regex.h"

#include <ctype.h>

enum { AT_START, AT_END, ANYWHERE };

static Term includes(Lisp *lisp, Args args)
{
    Str text = expect_str(lisp, args.at[0]);
    Str part = expect_str(lisp, args.at[1]);
    if (args.variant != ANYWHERE && part.len <= text.len)
        text = args.variant == AT_START ? str_slice(text, 0, part.len) : str_skip(text, text.len - part.len);
    return term_bool(chars_find(lisp, text, part, 0) != NOT_FOUND);
}

/* The variant says whether it searches backwards. */
static Term index_of(Lisp *lisp, Args args)
{
    Term string = expect_string(lisp, args.at[0]);
    Str part = expect_str(lisp, args.at[1]);
    int64_t from = args.count > 2 ? expect_index(lisp, args.at[2]) : args.variant ? INT64_MAX : 0;
    if (args.variant && from < 0)
        return term_nil();
    size_t offset = from >= string.len ? string.len : chars_offset(lisp, string, (size_t)max_i64(from, 0));
    size_t found = (args.variant ? chars_find_last : chars_find)(lisp, term_str(string), part, offset);
    return found == NOT_FOUND ? term_nil() : term_int((int64_t)chars_index(lisp, string, found));
}

static Term expect_regex(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, IS_REGEX, "a regex such as #\"\\d+\"");
}

static Term expect_pattern(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, IS_REGEX | IS_STRING, "a regex or a string");
}

static Term re_pattern(Lisp *lisp, Args args)
{
    return regex_new(lisp, expect_pattern(lisp, args.at[0]), FAULT_RUNTIME);
}

/* The variant says whether all of the string must match. */
static Term re_find(Lisp *lisp, Args args)
{
    Search search = {.pattern = expect_regex(lisp, args.at[0]),
                     .text = expect_str(lisp, args.at[1]),
                     .whole = args.variant};
    return search_next(lisp, &search) ? search_result(lisp, &search) : term_nil();
}

static Term re_seq(Lisp *lisp, Args args)
{
    Search search = {.pattern = expect_regex(lisp, args.at[0]), .text = expect_str(lisp, args.at[1])};
    Term matches = term_of(TERM_VECTOR);
    while (search_next(lisp, &search))
        vector_add(lisp, &matches, search_result(lisp, &search));
    return matches;
}

/* The variant asks for an integer. */
static Term extract(Lisp *lisp, Args args)
{
    Search search = {.pattern = re_pattern(lisp, args), .text = expect_str(lisp, args.at[1])};
    size_t group = args.count > 2 ? (size_t)expect_index(lisp, args.at[2]) : 1;
    Str text = search_next(lisp, &search) ? search_group(&search, group) : (Str){0};
    Term found = !text.ptr      ? term_nil()
                 : args.variant ? number_parse_long(lisp, text)
                                : term_string(lisp, text);
    return found.type == TERM_NIL ? arg_or_nil(args, 3) : found;
}

static Term without_empty_ends(Lisp *lisp, Term fields)
{
    size_t count = fields.len;
    while (fields.len > 1 && count && vector_at(fields, count - 1).len == 0)
        count--;
    return vector_slice(lisp, fields, 0, count);
}

/* At most `limit` of them. An empty match at either end makes no field. */
static Term fields_of(Lisp *lisp, Term pattern, Str text, size_t limit)
{
    Search search = {.pattern = pattern, .text = text};
    Term fields = term_of(TERM_VECTOR);
    size_t start = 0;
    while (fields.len + 1 < limit && search_next(lisp, &search) && search.start < text.len) {
        if (search.end == start)
            continue;
        vector_add(lisp, &fields, term_string(lisp, str_slice(text, start, search.start)));
        start = search.end;
    }
    vector_add(lisp, &fields, term_string(lisp, str_skip(text, start)));
    return fields;
}

/* As in Clojure, a regex without a limit drops empty fields at the end. */
static Term split(Lisp *lisp, Args args)
{
    Str text = expect_str(lisp, args.at[0]);
    Term pattern = expect_pattern(lisp, args.at[1]);
    int64_t limit = args.count > 2 ? expect_index(lisp, args.at[2]) : 0;
    if (pattern.type == TERM_STRING && chars_count(lisp, pattern) > 1)
        lisp_expected(lisp, "a regex or one character", pattern);
    if (pattern.type == TERM_STRING && pattern.len == 0 && limit <= 0)
        return chars_list(lisp, text);
    Term fields = fields_of(lisp, pattern, text, limit > 0 ? (size_t)limit : SIZE_MAX);
    return limit == 0 && pattern.type == TERM_REGEX ? without_empty_ends(lisp, fields) : fields;
}

static Term re_split(Lisp *lisp, Args args)
{
    return fields_of(lisp, expect_regex(lisp, args.at[0]), expect_str(lisp, args.at[1]), SIZE_MAX);
}

static Term split_lines(Lisp *lisp, Args args)
{
    Str rest = expect_str(lisp, args.at[0]);
    Term lines = term_of(TERM_VECTOR);
    for (bool more = true; more;) {
        size_t len = rest.len;
        Str line = str_cut(&rest, '\n');
        more = line.len < len;
        vector_add(lisp, &lines,
                   term_string(lisp, str_slice(line, 0, line.len - (more && str_ends(line, "\r")))));
    }
    return without_empty_ends(lisp, lines);
}

/* A second digit belongs to the number only if there is such a group. False if there is none at all. */
static bool take_group_number(Str *rest, size_t group_count, size_t *number)
{
    size_t digits = 0;
    for (*number = 0; digits < min_size(rest->len, 2) && isdigit((uint8_t)rest->ptr[digits]); digits++) {
        size_t longer = *number * 10 + (size_t)(rest->ptr[digits] - '0');
        if (longer > group_count || (digits && *number == 0))
            break;
        *number = longer;
    }
    *rest = str_skip(*rest, digits);
    return digits > 0;
}

/* `$1` is a group of the match, and a backslash takes the meaning from a `$` or a backslash. */
static void add_template(Lisp *lisp, Buf *out, const Search *search, Str template)
{
    lisp_work(lisp, template.len / 4);
    for (size_t number = 0; template.len;) {
        bool is_escaped = str_starts(template, "\\$") || str_starts(template, "\\\\");
        char next = template.ptr[is_escaped];
        template = str_skip(template, 1U + is_escaped);
        if (next == '$' && !is_escaped && take_group_number(&template, search->group_count, &number)) {
            lisp_scan(lisp, search_group(search, number).len);
            buf_add(out, search_group(search, number));
        } else {
            buf_add_char(out, next);
        }
    }
}

static void add_replacement(Lisp *lisp, Buf *out, const Search *search, Term replacement)
{
    if (replacement.type == TERM_STRING && search->pattern.type == TERM_REGEX) {
        add_template(lisp, out, search, term_str(replacement));
        return;
    }
    if (replacement.type != TERM_STRING)
        replacement = lisp_call(lisp, replacement, search_result(lisp, search));
    lisp_scan(lisp, replacement.len);
    buf_add(out, expect_str(lisp, replacement));
}

static Term replace_items(Lisp *lisp, Args args)
{
    Term replacements = expect_type(lisp, args.at[0], IS_MAP | IS_VECTOR | IS_NIL, "a map of replacements");
    Term items = arg_items(lisp, args, 1);
    Term replaced = term_of(TERM_VECTOR);
    for (size_t i = 0; i < items.len; i++)
        vector_add(lisp, &replaced,
                   or_else(lookup_key(lisp, replacements, vector_at(items, i)), vector_at(items, i)));
    return replaced;
}

/* The variant says whether it goes on after the first match. */
static Term replace(Lisp *lisp, Args args)
{
    if (args.count == 2)
        return replace_items(lisp, args);
    Search search = {.text = expect_str(lisp, args.at[0]), .pattern = expect_pattern(lisp, args.at[1])};
    Term replacement =
        expect_type(lisp, args.at[2], IS_STRING | IS_FUNCTION | IS_MAP, "a string or a function");
    Buf out = {.budget = lisp->budget};
    size_t copied = 0;
    for (bool more = true; more && search_next(lisp, &search); more = args.variant) {
        buf_add(&out, str_slice(search.text, copied, search.start));
        add_replacement(lisp, &out, &search, replacement);
        copied = search.end;
    }
    buf_add(&out, str_skip(search.text, copied));
    return string_from(lisp, &out);
}

const Builtin search_builtins[] = {
    {{"starts-with?", 2, 2, "s part", "Whether s starts with the part."}, includes, AT_START},
    {{"ends-with?", 2, 2, "s part", "Whether s ends with the part."}, includes, AT_END},
    {{"includes?", 2, 2, "s part", "Whether the part is in s."}, includes, ANYWHERE},
    {{".startsWith", 2, 2, "s part", "Whether s starts with the part."}, includes, AT_START},
    {{".endsWith", 2, 2, "s part", "Whether s ends with the part."}, includes, AT_END},
    {{".contains", 2, 2, "s part", "Whether the part is in s."}, includes, ANYWHERE},
    {{"index-of", 2, 3, "s part from?", "Where the part first is, or nil."}, index_of, false},
    {{"last-index-of", 2, 3, "s part from?", "Where the part last is, or nil."}, index_of, true},
    {{"re-pattern", 1, 1, "s", "A regex, in PCRE syntax."}, re_pattern, 0},
    {{"re-find", 2, 2, "regex s", "The first match, as [whole group...] if there are groups; or nil."},
     re_find,
     false},
    {{"re-matches", 2, 2, "regex s", "As re-find, but all of s must match."}, re_find, true},
    {{"re-seq", 2, 2, "regex s", "Every match."}, re_seq, 0},
    {{"re-split", 2, 2, "regex s", "The text between the matches."}, re_split, 0},
    {{"extract", 2, 3, "pattern s group?", "Group 1, or another, of the first match; or nil."},
     extract,
     false},
    {{"extract-int", 2, 4, "pattern s group? default?", "As extract, read as an integer."}, extract, true},
    {{"split", 2, 3, "s separator limit?", "The fields between a regex or one character."}, split, 0},
    {{"split-lines", 1, 1, "s", "The lines, without empty ones at the end."}, split_lines, 0},
    {{"replace", 2, 3, "s match replacement|map coll",
      "Replaces each match with a string, where $1 is a group, or by a function."},
     replace,
     true},
    {{"replace-first", 3, 3, "s match replacement", "As replace, for the first match."}, replace, false},
    {.run = NULL},
};
