/* Measuring, trimming and searching strings. Runs in the worker, on a tenant's text of any length. */
#include "worker/ainl/data/text.h"

#include <unictype.h>

enum { SHORT_WALK = 256 };

static bool is_space(uint32_t point)
{
    if (point < 0x80)
        return (point >= '\t' && point <= '\r') || (point >= 0x1C && point <= ' ');
    return uc_is_property_white_space(point);
}

static Str skip_while(Str text, bool space, Budget *budget)
{
    for (Str rest = text; rest.len && is_space(utf8_take(&rest)) == space; text = rest)
        budget_work(budget, 1);
    return text;
}

Str text_trim(Str text, TrimSides sides, Budget *budget)
{
    if (sides & TRIM_START)
        text = skip_while(text, true, budget);
    while (sides & TRIM_END && text.len) {
        size_t last = utf8_boundary(text, text.len - 1);
        if (skip_while(str_skip(text, last), true, budget).len)
            break;
        text.len = last;
    }
    return text;
}

Str text_next_word(Str *rest, Budget *budget)
{
    Str start = skip_while(*rest, true, budget);
    *rest = skip_while(start, false, budget);
    return str_slice(start, 0, start.len - rest->len);
}

size_t text_find(Str text, Str needle, Budget *budget)
{
    const char *found = memmem(text.ptr, text.len, needle.ptr, needle.len);
    size_t scanned = found ? (size_t)(found - text.ptr) : text.len;
    budget_work(budget, 1 + (scanned + needle.len) / 16);
    return found ? scanned : TEXT_NOT_FOUND;
}

bool text_is_identifier(Str text)
{
    for (Str rest = text; rest.len;) {
        bool first = rest.len == text.len;
        uint32_t point = utf8_take(&rest);
        bool letter = point < 0x80 ? point == '_' || (point | 0x20) - 'a' < 26 : uc_is_alpha(point);
        if (!letter && (first || point - '0' > 9))
            return false;
    }
    return text.len > 0;
}

Str text_upper_ascii(Arena *arena, Str text)
{
    char *copy = arena_alloc(arena, text.len, 1);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)(text.ptr[i] >= 'a' && text.ptr[i] <= 'z' ? text.ptr[i] ^ 0x20 : text.ptr[i]);
    return (Str){copy, text.len};
}

/* How many leading bytes are ASCII. The store remembers in its scratch word how far it has been read. */
static size_t ascii_prefix(Value string)
{
    if (string.len == 0)
        return 0;
    Text *text = string.text;
    uint32_t known = text->object.scratch;
    while (known < string.len && !(text->bytes[known] & 0x80))
        known++;
    text->object.scratch = known;
    return min_size(known, string.len);
}

/* SIZE_MAX stands for the end. */
static size_t distance(Bookmark mark, Value string, size_t point)
{
    return point == SIZE_MAX ? string.len - mark.byte
                             : max_size(mark.point, point) - min_size(mark.point, point);
}

static Bookmark walk(const Context *context, Bookmark from, Str text, size_t point)
{
    Bookmark mark = from;
    while (mark.point > point && mark.byte)
        mark.point -= !utf8_continues(text.ptr[--mark.byte]);
    Str rest = str_skip(text, mark.byte);
    Str passed = point == SIZE_MAX ? rest : utf8_prefix(rest, point - mark.point);
    mark.point += utf8_length(passed);
    mark.byte += passed.len;
    context_work(context, (max_size(from.byte, mark.byte) - min_size(from.byte, mark.byte)) / 16);
    return mark;
}

/*
 * Counts from the nearest known place, so that a loop along a few strings, or from both ends of one, is
 * linear. A short walk moves the bookmark that it began at; a long one takes the oldest.
 */
static Bookmark seek(Context *context, Value string, size_t point)
{
    size_t ascii = min_size(ascii_prefix(string), point);
    Bookmark start = {string.text, ascii, ascii};
    if (ascii == point || ascii == string.len)
        return start;
    Bookmarks *kept = &context->bookmarks;
    Bookmark *nearest = &start;
    for (Bookmark *mark = kept->marks; mark < kept->marks + COUNT_OF(kept->marks); mark++)
        if (mark->text == string.text && mark->byte <= string.len &&
            distance(*mark, string, point) < distance(*nearest, string, point))
            nearest = mark;
    Bookmark found = walk(context, *nearest, value_str(string), point);
    if (distance(*nearest, string, point) > SHORT_WALK)
        nearest = &kept->marks[kept->taken++ % COUNT_OF(kept->marks)];
    return *nearest = found;
}

size_t string_length(Context *context, Value string)
{
    return seek(context, string, SIZE_MAX).point;
}

Value string_slice(Context *context, Value string, size_t from, size_t to)
{
    if (to <= from || to <= ascii_prefix(string) || ascii_prefix(string) == string.len)
        return value_string(context->heap, str_slice(value_str(string), from, to));
    Str rest = str_skip(value_str(string), seek(context, string, from).byte);
    return value_string(context->heap, utf8_prefix(rest, to - from));
}

Value characters_of(Heap *heap, Str text)
{
    Value characters = value_list(heap, utf8_length(text));
    while (text.len) {
        Str first = utf8_prefix(text, 1);
        characters = list_append(heap, characters, value_string(heap, first));
        text = str_skip(text, first.len);
        budget_work(heap->budget, 1);
    }
    return characters;
}
