/*
 * Regular expressions, by PCRE2's interpreter: a worker cannot map the code of its JIT. A tenant writes both
 * pattern and text. PCRE2's own match limit starts again at each position, so a callout before each item of
 * the pattern charges the work as steps too. Only the supervisor can stop a worker inside one item.
 */
#include "worker/ptc/data/regex.h"

#include "lib/utf8.h"
#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/vector.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { PATTERN_MAX_BYTES = 4096, BACKTRACKS_MAX = 10 * 1000 * 1000, GROUPS_MAX = 99, CALLOUT_STEPS = 4 };
enum { CALLOUTS_BETWEEN_CLOCK_READS = 64, FRAMES_KEPT_MAX_BYTES = 64 * 1024 };

typedef struct Regexes {
    pcre2_general_context *memory;
    pcre2_compile_context *compiling;
    pcre2_match_context *matching;
    pcre2_match_data *match; /* NULL until it is needed. */
    size_t groups[2 * (GROUPS_MAX + 1)];
    pcre2_code *codes[REGEXES_KEPT]; /* Of `lisp->roots.regexes`. */
    size_t next_to_replace;
    size_t last_position, callouts;
} Regexes;

/* PCRE2 does not say how large a block is when it frees it. */
typedef union {
    size_t size;
    max_align_t alignment;
} Header;

static void *pcre_allocate(size_t size, void *budget)
{
    size = min_size(size, SIZE_MAX / 4) + sizeof(Header);
    Header *header = budget_resize(budget, NULL, 0, size);
    header->size = size;
    return header + 1;
}

static void pcre_release(void *block, void *budget)
{
    if (block)
        budget_free(budget, (Header *)block - 1, ((Header *)block - 1)->size);
}

/* An item such as `a{60000}` or `\1` can read far and then fail where it began, which only the clock shows.
 */
static int charge_item(pcre2_callout_block *callout, void *owner)
{
    Lisp *lisp = owner;
    size_t last = lisp->regexes->last_position;
    size_t now = lisp->regexes->last_position = callout->current_position;
    lisp_work(lisp, CALLOUT_STEPS + (max_size(now, last) - min_size(now, last)) / 4);
    if (++lisp->regexes->callouts % CALLOUTS_BETWEEN_CLOCK_READS == 0)
        budget_check_clock(lisp->budget);
    return 0;
}

static Regexes *regexes_of(Lisp *lisp)
{
    if (lisp->regexes)
        return lisp->regexes;
    Regexes *all = lisp->regexes = arena_alloc(&lisp->arena, 1, sizeof *all);
    all->memory = pcre2_general_context_create(pcre_allocate, pcre_release, lisp->budget);
    all->compiling = pcre2_compile_context_create(all->memory);
    all->matching = pcre2_match_context_create(all->memory);
    pcre2_set_max_pattern_length(all->compiling, PATTERN_MAX_BYTES);
    pcre2_set_match_limit(all->matching, BACKTRACKS_MAX);
    pcre2_set_callout(all->matching, charge_item, lisp);
    return all;
}

static noreturn void refuse(Lisp *lisp, FaultKind kind, const char *hint, Term pattern, int code)
{
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(code, reason, sizeof reason);
    lisp_fail_hinting(lisp, kind, hint, "the regex %s failed: %s", fault_show(lisp, pattern),
                      (const char *)reason);
}

static size_t groups_in(const pcre2_code *code)
{
    uint32_t count = 0;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

/* \C could end a match inside a code point. */
static pcre2_code *compile_pattern(Lisp *lisp, Term pattern, FaultKind kind)
{
    int error = 0;
    size_t error_at = 0;
    lisp_work(lisp, 256 + 16 * (size_t)pattern.len);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)term_str(pattern).ptr, pattern.len,
                                     PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                                     &error, &error_at, regexes_of(lisp)->compiling);
    if (!code)
        refuse(lisp, kind, "put a backslash before ( ) [ ] { } . * + ? to match the character itself",
               pattern, error);
    if (groups_in(code) > GROUPS_MAX)
        lisp_fail_hinting(lisp, kind, "group with (?:...)", "a regex may have %d groups", GROUPS_MAX);
    return code;
}

static const pcre2_code *code_for(Lisp *lisp, Term pattern, FaultKind kind)
{
    Regexes *all = regexes_of(lisp);
    Term *kept = lisp->roots.regexes;
    for (size_t i = 0; i < REGEXES_KEPT && all->codes[i]; i++)
        if (str_equal(term_str(kept[i]), term_str(pattern)))
            return all->codes[i];
    pcre2_code *code = compile_pattern(lisp, pattern, kind);
    size_t slot = all->next_to_replace++ % REGEXES_KEPT;
    pcre2_code_free(all->codes[slot]);
    kept[slot] = pattern;
    return all->codes[slot] = code;
}

Term regex_new(Lisp *lisp, Term source, FaultKind kind)
{
    Term regex = term_as(TERM_REGEX, source);
    code_for(lisp, regex, kind);
    return regex;
}

/* The match data keeps the memory of the deepest backtracking until it is freed, so a large one is. */
static int run_match(Lisp *lisp, const pcre2_code *code, const Search *search)
{
    Regexes *all = lisp->regexes;
    uint32_t options = PCRE2_NO_UTF_CHECK | (search->whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    size_t used_bytes = lisp->budget->used_bytes;
    all->match = all->match ? all->match : pcre2_match_data_create(GROUPS_MAX + 1, all->memory);
    all->last_position = search->from;
    int found = pcre2_match(code, (PCRE2_SPTR)search->text.ptr, search->text.len, search->from, options,
                            all->match, all->matching);
    if (found > 0)
        memcpy(all->groups, pcre2_get_ovector_pointer(all->match),
               2 * (search->group_count + 1) * sizeof *all->groups);
    if (lisp->budget->used_bytes > used_bytes + FRAMES_KEPT_MAX_BYTES) {
        pcre2_match_data_free(all->match);
        all->match = NULL;
    }
    return found;
}

/* A lookaround can call a group that has \K, and so put a match's start after its end, or before `from`. */
static bool match_regex(Lisp *lisp, Search *search)
{
    const pcre2_code *code = code_for(lisp, search->pattern, FAULT_RUNTIME);
    search->group_count = groups_in(code);
    int found = run_match(lisp, code, search);
    lisp_scan(lisp, found < 0 ? search->text.len - search->from : 0);
    if (found == PCRE2_ERROR_NOMATCH)
        return false;
    if (found < 0)
        refuse(lisp, FAULT_RUNTIME, "avoid a repeat inside a repeat, such as (a+)+", search->pattern, found);
    search->groups = lisp->regexes->groups;
    search->end = search->groups[1];
    search->start = min_size(max_size(search->groups[0], search->from), search->end);
    return search->end >= search->from;
}

static bool match_string(Lisp *lisp, Search *search)
{
    search->start = chars_find(lisp, search->text, term_str(search->pattern), search->from);
    search->end = search->start + search->pattern.len;
    return search->start != NOT_FOUND;
}

/* After an empty match the search goes on at the next code point, since more may match inside a character. */
bool search_next(Lisp *lisp, Search *search)
{
    while (search->from <= search->text.len &&
           (search->pattern.type == TERM_REGEX ? match_regex : match_string)(lisp, search)) {
        Str rest = str_skip(search->text, search->end);
        search->from = search->end;
        if (search->start < search->end)
            return true;
        search->from += rest.len ? utf8_prefix(rest, 1).len : 1;
        if (search->end >= search->empty_from) {
            search->empty_from = search->end + (rest.len ? chars_first_len(lisp, rest) : 1);
            return true;
        }
    }
    return false;
}

Str search_group(const Search *search, size_t group)
{
    if (group == 0)
        return str_slice(search->text, search->start, search->end);
    if (group > search->group_count || search->groups[2 * group] == PCRE2_UNSET)
        return (Str){0};
    return str_slice(search->text, search->groups[2 * group], search->groups[2 * group + 1]);
}

Term search_result(Lisp *lisp, const Search *search)
{
    if (search->group_count == 0)
        return term_string(lisp, search_group(search, 0));
    Term groups = term_of(TERM_VECTOR);
    for (size_t i = 0; i <= search->group_count; i++) {
        Str text = search_group(search, i);
        vector_add(lisp, &groups, text.ptr ? term_string(lisp, text) : term_nil());
    }
    return groups;
}
