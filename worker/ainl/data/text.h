/* Strings as AINL sees them: counted in code points, with Unicode's white space. */
#pragma once

#include "lib/arena.h"
#include "lib/utf8.h"
#include "lib/words.h"
#include "worker/ainl/data/context.h"

#define TEXT_NOT_FOUND SIZE_MAX

typedef enum { TRIM_START = 1, TRIM_END = 2, TRIM_BOTH = TRIM_START | TRIM_END } TrimSides;

Str text_trim(Str text, TrimSides sides, Budget *budget);

/* Removes the next run of characters that are not white space, and returns it. Empty at the end. */
Str text_next_word(Str *rest, Budget *budget);

/* The byte offset of `needle`, or TEXT_NOT_FOUND. */
size_t text_find(Str text, Str needle, Budget *budget);

/* Letters, digits and `_`, not starting with a digit. */
bool text_is_identifier(Str text);

Str text_upper_ascii(Arena *arena, Str text);

/* These take constant time on ASCII strings, once each byte has been seen, and in a loop along any other. */
size_t string_length(Context *context, Value string);
Value string_slice(Context *context, Value string, size_t from, size_t to);

/* A list of strings, one for each code point. */
Value characters_of(Heap *heap, Str text);
