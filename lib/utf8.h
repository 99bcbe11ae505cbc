/*
 * Code points in workflow strings: UTF-8, with lone surrogates in their three-byte form. Any bytes are
 * safe.
 */
#pragma once

#include "lib/buf.h"

static inline bool utf8_continues(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Removes the first code point of `*rest`, which is not empty, and returns it. Damage reads as U+FFFD. */
uint32_t utf8_take(Str *rest);

/* `point` is at most 0x10FFFF. */
void utf8_add(Buf *out, uint32_t point);

size_t utf8_length(Str text);

/* The first `count` code points, or all of them. */
Str utf8_prefix(Str text, size_t count);

/* The start of the code point that holds byte `at`; the end if `at` lies beyond it. */
size_t utf8_boundary(Str text, size_t at);
