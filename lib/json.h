/*
 * The one reader and writer for workflow data. Unlike json-c, which reads our configuration, it works
 * within a budget, keeps integers of any length and does not cut keys at NUL.
 */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"
#include "lib/value.h"

enum { JSON_DEPTH_MAX = 1000 };

/*
 * Reads standard JSON, plus NaN, Infinity and -Infinity, after an optional byte order mark. A repeated key
 * keeps its first position and last value. Fails with ERR_BAD_JSON (naming line and column), ERR_TOO_DEEP,
 * ERR_MAX_MEMORY or ERR_MAX_TIME.
 */
MUST_USE bool json_read(Heap *heap, Str text, Value *value, Error *err);

/*
 * Whether `text` is exactly one standard JSON value, and so safe to splice into another. Allocates nothing.
 */
MUST_USE bool json_check(Str text, Error *err);

typedef enum {
    JSON_COMPACT = 0,
    JSON_SPACED = 1 << 0,     /* ", " and ": " between tokens. */
    JSON_SORTED = 1 << 1,     /* Keys in code point order. */
    JSON_NON_FINITE = 1 << 2, /* NaN and Infinity are written; without this they fail. */
    JSON_EMBEDDED = 1 << 3, /* It will lie a few levels down in a document, so it may nest that much less. */
    JSON_LOSSY = 1 << 4,    /* What JSON cannot hold, or holds too deep, is named in a string instead. */
    JSON_MASKED = 1 << 5,   /* The values of keys that start with `_` are JSON_MASK. */
} JsonStyle;

#define JSON_MASK "[REDACTED]"

/* Appends `value` in a style made of JsonStyle flags. Fails with ERR_OP, ERR_TOO_DEEP or ERR_MAX_MEMORY. */
MUST_USE bool json_write(Buf *out, Value value, unsigned style, Error *err);

/* The same, but it gives up, with ERR_MAX_MEMORY, soon after it has appended more than `max_bytes`. */
MUST_USE bool json_write_at_most(Buf *out, Value value, unsigned style, size_t max_bytes, Error *err);

/* Appends any bytes as a JSON string; those that are not UTF-8 become U+FFFD. */
void json_write_string(Buf *out, Str bytes);
