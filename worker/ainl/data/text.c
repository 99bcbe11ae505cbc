/* Measuring, trimming and searching strings. Runs in the worker, on a tenant's text of any length. */
#include "worker/ainl/data/text.h"

#include <unictype.h>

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
static size_t ascii_prefix(Heap *heap, Value string)
{
    if (string.len == 0)
        return 0;
    Text *text = string.text;
    uint32_t known = text->object.scratch;
    while (known < string.len && !(text->bytes[known] & 0x80))
        known++;
    text->object.scratch = known;
    size_t ascii = min_size(known, string.len);
    budget_work(heap->budget, (string.len - ascii) / 16);
    return ascii;
}

size_t string_length(Heap *heap, Value string)
{
    size_t ascii = ascii_prefix(heap, string);
    return ascii + utf8_length(str_skip(value_str(string), ascii));
}

Value string_slice(Heap *heap, Value string, size_t from, size_t to)
{
    size_t ascii = ascii_prefix(heap, string);
    if (to <= ascii || to <= from || ascii == string.len)
        return value_string(heap, str_slice(value_str(string), from, to));
    Str rest = str_skip(value_str(string), min_size(from, ascii));
    rest = str_skip(rest, utf8_prefix(rest, from - min_size(from, ascii)).len);
    return value_string(heap, utf8_prefix(rest, to - from));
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
