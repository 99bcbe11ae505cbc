/* Bytes that carry their length. A Str owns nothing and may hold NULs. */
#pragma once

#include "lib/base.h"

#include <string.h>

typedef struct {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})

/* For "%.*s" in a message. Long text is cut, so that the rest of the sentence survives. */
#define STR_ARG(s) (int)min_size((s).len, 200), (s).len ? (s).ptr : ""

static inline Str str_from(const char *text)
{
    return text ? (Str){text, strlen(text)} : STR("");
}

static inline bool str_equal(Str a, Str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(Str s, const char *text)
{
    return str_equal(s, str_from(text));
}

/* Bytes [from, to), clipped to the string. */
static inline Str str_slice(Str s, size_t from, size_t to)
{
    to = min_size(to, s.len);
    return from < to ? (Str){s.ptr + from, to - from} : STR("");
}

static inline Str str_skip(Str s, size_t count)
{
    return str_slice(s, count, s.len);
}

static inline bool str_starts(Str s, const char *prefix)
{
    return str_is(str_slice(s, 0, strlen(prefix)), prefix);
}

static inline bool str_ends(Str s, const char *suffix)
{
    return s.len >= strlen(suffix) && str_is(str_skip(s, s.len - strlen(suffix)), suffix);
}

/* Editors on Windows begin a UTF-8 file with a byte order mark. */
static inline Str str_without_bom(Str s)
{
    return str_skip(s, str_starts(s, "\xEF\xBB\xBF") ? 3 : 0);
}

/* Equality that ignores ASCII case. */
bool str_is_nocase(Str s, const char *text);

/* Byte order, which for UTF-8 is code point order. Negative, zero or positive. */
int str_compare(Str a, Str b);

/* Without leading and trailing ASCII white space. */
Str str_trim(Str s);

/* Returns what precedes the first `separator` in `*rest` (all of it if there is none) and moves past both. */
Str str_cut(Str *rest, char separator);

/* An optional `-`, then digits and nothing else. False if malformed or out of range. */
MUST_USE bool str_to_int(Str s, int64_t *number);

/* Makes a C string for a library call. False if `s` holds a NUL or does not fit. */
MUST_USE bool str_to_c(Str s, char *out, size_t size);

/* A hash under the process's seed. A worker sets the seed before it makes any map. */
uint64_t str_hash(Str s);
void str_hash_seed(uint64_t seed);
