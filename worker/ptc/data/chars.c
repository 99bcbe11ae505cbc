/* Counting, indexing and searching a tenant's strings. libunistring knows where characters end. */
#include "worker/ptc/data/chars.h"

#include "lib/utf8.h"
#include "worker/ptc/data/vector.h"

#include <unictype.h>
#include <unigbrk.h>

enum { FIRST_WINDOW_BYTES = 32, GROWING_MIN_BYTES = 64, WAYPOINT_SPACING = 32, BOOKMARKED_MIN_BYTES = 128 };

/* For the characters that need more than a look at two code points: accents, flags and joined emoji. */
static size_t cluster_len(Lisp *lisp, Str text)
{
    AUTO_BUF Buf breaks = {.budget = lisp->budget};
    size_t window = 0;
    for (size_t wanted = FIRST_WINDOW_BYTES; window < text.len && buf_reserve(&breaks, wanted); wanted *= 2) {
        window = utf8_boundary(text, wanted);
        lisp_work(lisp, window);
        u8_grapheme_breaks((const uint8_t *)text.ptr, window, breaks.ptr);
        const char *next = memchr(breaks.ptr + 1, 1, window - 1);
        if (next)
            return (size_t)(next - breaks.ptr);
    }
    return text.len;
}

static bool is_plain(char byte)
{
    return !(byte & 0x80) && byte != '\r';
}

size_t chars_first_len(Lisp *lisp, Str text)
{
    lisp_work(lisp, 1);
    if (text.len == 1 || (is_plain(text.ptr[0]) && !(text.ptr[1] & 0x80)))
        return 1;
    Str rest = text;
    uint32_t first = utf8_take(&rest);
    size_t len = text.len - rest.len;
    if (!rest.len ||
        (uc_graphemeclusterbreak_property(first) != GBP_RI && uc_is_grapheme_break(first, utf8_take(&rest))))
        return len;
    return cluster_len(lisp, text);
}

/* How many leading bytes are one character, and one UTF-16 unit, each. The store's scratch word remembers. */
static size_t plain_prefix(Lisp *lisp, Term string)
{
    if (string.len == 0)
        return 0;
    uint32_t *known = &string.bytes->object.scratch;
    uint32_t end = *known;
    while (end < string.len && is_plain(string.bytes->at[end]))
        end++;
    lisp_work(lisp, (end - *known) / 8);
    *known = end;
    /* An accent may follow the last plain byte. */
    return end >= string.len ? string.len : end - (end > 0);
}

static bool is_bookmark_of(const Bookmark *mark, Term string, bool in_units)
{
    return mark->bytes == string.bytes && mark->len == string.len && mark->in_units == in_units;
}

/* Takes over the one that has gone unused for longest, if the string has none. */
static Bookmark *bookmark_for(Lisp *lisp, Term string, bool in_units)
{
    Bookmark *all = lisp->bookmarks;
    size_t at = 0;
    while (at + 1 < BOOKMARKS_KEPT && !is_bookmark_of(&all[at], string, in_units))
        at++;
    Bookmark mark = all[at];
    if (!is_bookmark_of(&mark, string, in_units)) {
        buf_free(&mark.passed);
        mark = (Bookmark){string.bytes, string.len, in_units, .passed.budget = lisp->budget};
    }
    memmove(all + 1, all, at * sizeof *all);
    all[0] = mark;
    return all;
}

static bool is_within(Waypoint at, Waypoint goal)
{
    return at.index <= goal.index && at.offset <= goal.offset;
}

/* The furthest known place, from `start` on, that is beyond neither of the goal's bounds. */
static Waypoint nearest_known(const Bookmark *mark, Waypoint start, Waypoint goal)
{
    const Waypoint *passed = (const Waypoint *)mark->passed.ptr;
    size_t low = 0;
    for (size_t high = mark->passed.len / sizeof *passed; low < high;) {
        size_t middle = (low + high) / 2;
        if (is_within(passed[middle], goal))
            low = middle + 1;
        else
            high = middle;
    }
    start = low && passed[low - 1].index > start.index ? passed[low - 1] : start;
    return mark->last.index > start.index && is_within(mark->last, goal) ? mark->last : start;
}

static void note_passing(Bookmark *mark, Waypoint at)
{
    Buf *passed = &mark->passed;
    if (!passed->len ||
        at.index >= ((const Waypoint *)(passed->ptr + passed->len))[-1].index + WAYPOINT_SPACING)
        buf_add_bytes(passed, &at, sizeof at);
    mark->last = at;
}

static Waypoint step_from(Lisp *lisp, Str text, Waypoint at, bool in_units)
{
    Str rest = str_skip(text, at.offset);
    if (!in_units)
        return (Waypoint){at.index + 1, at.offset + chars_first_len(lisp, rest)};
    size_t units = utf8_take(&rest) > 0xFFFF ? 2 : 1;
    lisp_work(lisp, 1);
    return (Waypoint){at.index + units, text.len - rest.len};
}

/* Goes on until it reaches either of the goal's bounds, or the end. */
static Waypoint seek(Lisp *lisp, Term string, Waypoint goal, bool in_units)
{
    goal.offset = min_size(goal.offset, string.len);
    size_t plain = min_size(plain_prefix(lisp, string), min_size(goal.index, goal.offset));
    Waypoint at = {plain, plain};
    if (plain == goal.index || plain == goal.offset)
        return at;
    Bookmark *mark = string.len >= BOOKMARKED_MIN_BYTES ? bookmark_for(lisp, string, in_units) : NULL;
    at = mark ? nearest_known(mark, at, goal) : at;
    while (at.index < goal.index && at.offset < goal.offset) {
        at = step_from(lisp, term_str(string), at, in_units);
        if (mark)
            note_passing(mark, at);
    }
    return at;
}

Waypoint chars_seek_units(Lisp *lisp, Term string, Waypoint goal)
{
    return seek(lisp, string, goal, true);
}

size_t chars_count(Lisp *lisp, Term string)
{
    return chars_index(lisp, string, string.len);
}

size_t chars_offset(Lisp *lisp, Term string, size_t index)
{
    return seek(lisp, string, (Waypoint){index, SIZE_MAX}, false).offset;
}

size_t chars_index(Lisp *lisp, Term string, size_t offset)
{
    return seek(lisp, string, (Waypoint){SIZE_MAX, offset}, false).index;
}

Term chars_at(Lisp *lisp, Term string, size_t index)
{
    Str rest = str_skip(term_str(string), chars_offset(lisp, string, index));
    return rest.len ? term_string(lisp, (Str){rest.ptr, chars_first_len(lisp, rest)}) : term_nil();
}

Term chars_list(Lisp *lisp, Str text)
{
    Term list = term_of(TERM_VECTOR);
    while (text.len) {
        size_t len = chars_first_len(lisp, text);
        vector_add(lisp, &list, term_string(lisp, (Str){text.ptr, len}));
        text = str_skip(text, len);
    }
    return list;
}

Term chars_append(Lisp *lisp, Term string, Str more)
{
    if (string.len == 0 || more.len == 0)
        return more.len ? term_string(lisp, more) : string;
    size_t len = string.len + more.len;
    Bytes *store = string.bytes;
    if (store->used != string.len || store->capacity < len) {
        store = bytes_new(lisp, string.len < GROWING_MIN_BYTES ? len : len + string.len / 2);
        memcpy(store->at, string.bytes->at, string.len);
    }
    lisp_scan(lisp, more.len);
    memcpy(store->at + string.len, more.ptr, more.len);
    store->used = (uint32_t)len;
    return (Term){.type = TERM_STRING, .len = store->used, .bytes = store};
}

Term chars_underscored(Lisp *lisp, Term name)
{
    lisp_scan(lisp, name.len);
    if (!memchr(term_str(name).ptr, '-', name.len))
        return name;
    Term copy = term_text(lisp, name.type, term_str(name));
    for (size_t i = 0; i < copy.len; i++)
        if (copy.bytes->at[i] == '-')
            copy.bytes->at[i] = '_';
    return copy;
}

size_t chars_find(Lisp *lisp, Str text, Str needle, size_t from)
{
    if (from > text.len)
        return NOT_FOUND;
    const char *match = memmem(text.ptr + from, text.len - from, needle.ptr, needle.len);
    size_t end = match ? (size_t)(match - text.ptr) : text.len;
    lisp_work(lisp, 1 + (end - from + needle.len) / 16);
    return match ? end : NOT_FOUND;
}

size_t chars_find_last(Lisp *lisp, Str text, Str needle, size_t from)
{
    if (needle.len > text.len)
        return NOT_FOUND;
    for (size_t at = min_size(from, text.len - needle.len) + 1; at-- > 0;) {
        lisp_scan(lisp, needle.len);
        if (str_equal((Str){text.ptr + at, needle.len}, needle))
            return at;
    }
    return NOT_FOUND;
}

Str chars_strip(Lisp *lisp, Str text, Sides sides, bool unwanted(uint32_t point))
{
    size_t len = text.len;
    for (Str rest = text; sides & SIDE_START && rest.len && unwanted(utf8_take(&rest));)
        text = rest;
    while (sides & SIDE_END && text.len) {
        size_t last = utf8_boundary(text, text.len - 1);
        if (!unwanted(utf8_take(&(Str){text.ptr + last, text.len - last})))
            break;
        text.len = last;
    }
    lisp_work(lisp, len - text.len);
    return text;
}

bool chars_is_space(uint32_t point)
{
    return uc_is_space(point) || (point >= 0x1C && point <= 0x1F);
}

bool chars_is_control_or_space(uint32_t point)
{
    return point <= ' ';
}
