/* Making and cutting a tenant's strings. Indexes count characters. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/print.h"

#include "lib/utf8.h"

#include <ctype.h>
#include <unicase.h>

/* Growing the first argument in place keeps `(str so-far x)` in a loop linear. */
static Term str(Lisp *lisp, Args args)
{
    AUTO_BUF Buf more = {.budget = lisp->budget};
    bool extends = args.count && args.at[0].type == TERM_STRING;
    for (size_t i = extends; i < args.count; i++)
        print_plainly(lisp, &more, args.at[i]);
    return chars_append(lisp, extends ? args.at[0] : term_of(TERM_STRING), buf_str(&more));
}

static Term pr_str(Lisp *lisp, Args args)
{
    Buf text = {.budget = lisp->budget};
    for (size_t i = 0; i < args.count; i++) {
        buf_add_c(&text, i ? " " : "");
        print_readably(lisp, &text, args.at[i]);
    }
    return string_from(lisp, &text);
}

static Term join(Lisp *lisp, Args args)
{
    Term items = arg_items(lisp, args, args.count - 1);
    Buf text = {.budget = lisp->budget};
    for (size_t i = 0; i < items.len; i++) {
        lisp_work(lisp, 1);
        if (i && args.count == 2)
            print_plainly(lisp, &text, args.at[0]);
        print_plainly(lisp, &text, vector_at(items, i));
    }
    return string_from(lisp, &text);
}

static Term name(Lisp *lisp, Args args)
{
    return term_as(TERM_STRING, expect_type(lisp, args.at[0], IS_NAME, "a keyword or a string"));
}

static Term keyword(Lisp *lisp, Args args)
{
    if (term_is(args.at[0], IS_NIL | IS_KEYWORD))
        return args.at[0];
    Str text = expect_str(lisp, args.at[0]);
    bool valid = text.len && isalpha((uint8_t)text.ptr[0]);
    lisp_work(lisp, text.len / 4);
    for (size_t i = 1; valid && i < text.len; i++)
        valid = isalnum((uint8_t)text.ptr[i]) || (text.ptr[i] && strchr("-_?!", text.ptr[i]));
    if (!valid)
        lisp_fail(lisp, FAULT_RUNTIME, "%s is not a keyword's name", fault_show(lisp, args.at[0]));
    return term_as(TERM_KEYWORD, args.at[0]);
}

static Term character(Lisp *lisp, Args args)
{
    int64_t point = expect_type(lisp, args.at[0], 1 << TERM_INT, "a code point").integer;
    Buf text = {.budget = lisp->budget};
    if (point < 0 || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        lisp_expected(lisp, "a code point", args.at[0]);
    utf8_add(&text, (uint32_t)point);
    return string_from(lisp, &text);
}

/* A negative start, such as the -1 of a failed .indexOf, gives nothing. */
static Term subs(Lisp *lisp, Args args)
{
    Term string = expect_string(lisp, args.at[0]);
    int64_t start = expect_index(lisp, args.at[1]);
    int64_t end = args.count > 2 ? expect_index(lisp, args.at[2]) : INT64_MAX;
    if (start < 0 || end <= start)
        return term_of(TERM_STRING);
    size_t from = chars_offset(lisp, string, (size_t)start);
    size_t to = end >= string.len ? string.len : chars_offset(lisp, string, (size_t)end);
    return term_string(lisp, str_slice(term_str(string), from, to));
}

static Term trim(Lisp *lisp, Args args)
{
    return term_string(lisp,
                       chars_strip(lisp, expect_str(lisp, args.at[0]), (Sides)args.variant, chars_is_space));
}

static bool is_line_end(uint32_t point)
{
    return point == '\n' || point == '\r';
}

static Term trim_newline(Lisp *lisp, Args args)
{
    return term_string(lisp, chars_strip(lisp, expect_str(lisp, args.at[0]), SIDE_END, is_line_end));
}

static Term is_blank(Lisp *lisp, Args args)
{
    return term_bool(args.at[0].type == TERM_NIL ||
                     chars_strip(lisp, expect_str(lisp, args.at[0]), SIDE_START, chars_is_space).len == 0);
}

/* libunistring would take a larger buffer from malloc, so it is given one that any mapping fits. */
static void add_in_case(Lisp *lisp, Buf *out, Str text, bool upper)
{
    size_t len = 3 * text.len + 1;
    lisp_work(lisp, 4 + text.len);
    if (!buf_reserve(out, len))
        return;
    uint8_t *room = (uint8_t *)out->ptr + out->len;
    if ((upper ? u8_toupper : u8_tolower)((const uint8_t *)text.ptr, text.len, NULL, NULL, room, &len) !=
        room)
        budget_exhaust(lisp->budget, BUDGET_NO_MEMORY);
    out->len += len;
}

enum { LOWER, UPPER, CAPITALIZED };

static Term change_case(Lisp *lisp, Args args)
{
    Str text = expect_str(lisp, args.at[0]);
    size_t upper_bytes = args.variant == UPPER                     ? text.len
                         : args.variant == CAPITALIZED && text.len ? chars_first_len(lisp, text)
                                                                   : 0;
    Buf changed = {.budget = lisp->budget};
    add_in_case(lisp, &changed, str_slice(text, 0, upper_bytes), true);
    add_in_case(lisp, &changed, str_skip(text, upper_bytes), false);
    return string_from(lisp, &changed);
}

static Term reverse(Lisp *lisp, Args args)
{
    Str rest = expect_str(lisp, args.at[0]);
    Term reversed = term_string(lisp, rest);
    while (rest.len) {
        size_t len = chars_first_len(lisp, rest);
        memcpy(reversed.bytes->at + rest.len - len, rest.ptr, len);
        rest = str_skip(rest, len);
    }
    return reversed;
}

const Builtin string_builtins[] = {
    {{"str", 0, MANY, "x...", "The values as one string. nil adds nothing."}, str, 0},
    {{"pr-str", 0, MANY, "x...", "The values as source would have them."}, pr_str, 0},
    {{"join", 1, 2, "separator? coll", "The items as one string."}, join, 0},
    {{"name", 1, 1, "keyword", "The name, as a string."}, name, 0},
    {{"keyword", 1, 1, "s",
      "A keyword: a letter, then letters, digits and - _ ? !. Other keys stay strings."},
     keyword,
     0},
    {{"char", 1, 1, "code", "The character with that code point."}, character, 0},
    {{"subs", 2, 3, "s start end?", "The characters from start up to end, clamped."}, subs, 0},
    {{"trim", 1, 1, "s", "Without white space at either end."}, trim, SIDE_BOTH},
    {{"triml", 1, 1, "s", "Without white space at the start."}, trim, SIDE_START},
    {{"trimr", 1, 1, "s", "Without white space at the end."}, trim, SIDE_END},
    {{"trim-newline", 1, 1, "s", "Without line breaks at the end."}, trim_newline, 0},
    {{"blank?", 1, 1, "s", "Whether it is nil, empty or white space."}, is_blank, 0},
    {{"upper-case", 1, 1, "s", "In upper case."}, change_case, UPPER},
    {{"upcase", 1, 1, "s", "In upper case."}, change_case, UPPER},
    {{".toUpperCase", 1, 1, "s", "In upper case."}, change_case, UPPER},
    {{"lower-case", 1, 1, "s", "In lower case."}, change_case, LOWER},
    {{"downcase", 1, 1, "s", "In lower case."}, change_case, LOWER},
    {{".toLowerCase", 1, 1, "s", "In lower case."}, change_case, LOWER},
    {{"capitalize", 1, 1, "s", "The first character in upper case, the rest in lower."},
     change_case,
     CAPITALIZED},
    {{"str/reverse", 1, 1, "s", "The string, last character first."}, reverse, 0},
    {.run = NULL},
};
