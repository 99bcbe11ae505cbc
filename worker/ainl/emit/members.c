/*
 * Streaming JSON for replies, traces and IR. Runs in the worker; strings are escaped by the one JSON
 * writer.
 */
#include "worker/ainl/emit/members.h"

#include "lib/number.h"

void emit_member(Buf *out, const char *key)
{
    int last = out->len ? (unsigned char)out->ptr[out->len - 1] : '[';
    if (last != '[' && last != '{' && last != ':')
        buf_add_char(out, ',');
    if (key) {
        buf_add_char(out, '"');
        buf_add_c(out, key);
        buf_add(out, STR("\":"));
    }
}

void emit_key(Buf *out, Str key)
{
    emit_member(out, NULL);
    json_write_string(out, key);
    buf_add_char(out, ':');
}

void emit_object(Buf *out, const char *key)
{
    emit_member(out, key);
    buf_add_char(out, '{');
}

void emit_list(Buf *out, const char *key)
{
    emit_member(out, key);
    buf_add_char(out, '[');
}

void emit_str(Buf *out, const char *key, Str text)
{
    emit_member(out, key);
    if (text.ptr)
        json_write_string(out, text);
    else
        buf_add(out, STR("null"));
}

void emit_text(Buf *out, const char *key, const char *text)
{
    emit_str(out, key, str_from(text));
}

void emit_int(Buf *out, const char *key, int64_t integer)
{
    emit_member(out, key);
    number_write_int(out, integer);
}

void emit_bool(Buf *out, const char *key, bool boolean)
{
    emit_member(out, key);
    buf_add_c(out, boolean ? "true" : "false");
}

void emit_milliseconds(Buf *out, const char *key, int64_t microseconds)
{
    emit_member(out, key);
    number_write_float(out, (double)microseconds / 1000);
}

bool emit_value_at_most(Buf *out, const char *key, Value value, unsigned style, size_t max_bytes)
{
    Error too_large;
    emit_member(out, key);
    size_t start = out->len;
    if (json_write_at_most(out, value, style | JSON_LOSSY | JSON_EMBEDDED, max_bytes, &too_large))
        return true;
    out->len = start;
    json_write_string(out, STR("[TOO LARGE]"));
    return false;
}

void emit_value(Buf *out, const char *key, Value value)
{
    emit_value_at_most(out, key, value, JSON_COMPACT, SIZE_MAX);
}

void emit_keys(Buf *out, const char *key, Value map)
{
    emit_list(out, key);
    for (size_t i = 0; i < map_len(map); i++)
        emit_str(out, NULL, value_str(map_at(map, i).key));
    emit_list_end(out);
}
