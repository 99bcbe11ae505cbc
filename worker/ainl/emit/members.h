/*
 * Writing a JSON document one member at a time. Commas are seen to. `key` is our own plain ASCII, or NULL
 * for an item of a list or for the value that follows emit_key.
 */
#pragma once

#include "lib/json.h"

/* A key that a tenant chose. */
void emit_key(Buf *out, Str key);

/* Ready for a value to be appended. */
void emit_member(Buf *out, const char *key);

void emit_object(Buf *out, const char *key);
void emit_list(Buf *out, const char *key);

static inline void emit_object_end(Buf *out)
{
    buf_add_char(out, '}');
}

static inline void emit_list_end(Buf *out)
{
    buf_add_char(out, ']');
}

/* Null if `text.ptr` is NULL. */
void emit_str(Buf *out, const char *key, Str text);
void emit_text(Buf *out, const char *key, const char *text);
void emit_int(Buf *out, const char *key, int64_t integer);
void emit_bool(Buf *out, const char *key, bool boolean);
void emit_milliseconds(Buf *out, const char *key, int64_t microseconds);

/* The keys of a map, as a list. */
void emit_keys(Buf *out, const char *key, Value map);

/* Any value: what JSON cannot hold is named in a string. */
void emit_value(Buf *out, const char *key, Value value);

/*
 * The same with further JsonStyle flags. False, with a placeholder written, if it takes more than
 * `max_bytes`.
 */
bool emit_value_at_most(Buf *out, const char *key, Value value, unsigned style, size_t max_bytes);
