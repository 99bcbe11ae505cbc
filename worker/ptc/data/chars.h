/* Strings as programs see them: sequences of characters, where a character is a Unicode grapheme cluster. */
#pragma once

#include "worker/ptc/lisp.h"

#define NOT_FOUND SIZE_MAX

/* The bytes of the first character of `text`, which is not empty. */
size_t chars_first_len(Lisp *lisp, Str text);

/* For Java, whose indexes count UTF-16 units: the first code point at or after either bound, or the end. */
Waypoint chars_seek_units(Lisp *lisp, Term string, Waypoint goal);

size_t chars_count(Lisp *lisp, Term string);

/* Where character `index` starts; the length if there is none. */
size_t chars_offset(Lisp *lisp, Term string, size_t index);

/* How many characters start before byte `offset`. */
size_t chars_index(Lisp *lisp, Term string, size_t offset);

/* A string, or nil beyond the end. */
Term chars_at(Lisp *lisp, Term string, size_t index);

/* A vector of strings. */
Term chars_list(Lisp *lisp, Str text);

/* Takes amortised constant time for each byte added. */
Term chars_append(Lisp *lisp, Term string, Str more);

/* With `_` for each `-`: the same term if there is none. */
Term chars_underscored(Lisp *lisp, Term name);

/* The byte at which the first match from byte `from` on starts, or the last up to it; or NOT_FOUND. */
size_t chars_find(Lisp *lisp, Str text, Str needle, size_t from);
size_t chars_find_last(Lisp *lisp, Str text, Str needle, size_t from);

typedef enum { SIDE_START = 1, SIDE_END = 2, SIDE_BOTH = SIDE_START | SIDE_END } Sides;

/* Without the code points at either side that `unwanted` picks. */
Str chars_strip(Lisp *lisp, Str text, Sides sides, bool unwanted(uint32_t point));

/* White space as Java has it: not the no-break spaces. */
bool chars_is_space(uint32_t point);

/* What Java's String.trim removes. */
bool chars_is_control_or_space(uint32_t point);
