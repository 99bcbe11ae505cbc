/* The JSON writer. Runs wherever workflow data leaves a process. Its output is always valid UTF-8. */
#include "lib/json.h"
#include "lib/number.h"
#include "lib/sort.h"

#include <math.h>
#include <unistr.h>

enum { EMBEDDING_DEPTH = 16 };

typedef struct {
    Buf *out;
    unsigned style;
    size_t max_len; /* Of `out`. */
    Error *err;
} Writer;

static bool write_value(const Writer *writer, Value value, int depth);

/* Not by printf, which would take seconds over a large text of control characters. */
static void write_unit(Buf *out, unsigned unit)
{
    static const char hex[] = "0123456789abcdef";
    const char escape[] = {'\\',          'u', hex[unit >> 12], hex[unit >> 8 & 15], hex[unit >> 4 & 15],
                           hex[unit & 15]};
    buf_add_bytes(out, escape, sizeof escape);
}

/* Writes the escape for what starts at `bytes`, and returns how many bytes that stood for. */
static size_t write_escape(Buf *out, const uint8_t *bytes, size_t left)
{
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    if (left >= 3 && bytes[0] == 0xED && (bytes[1] & 0xE0) == 0xA0 && (bytes[2] & 0xC0) == 0x80) {
        write_unit(out, 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU)); /* A lone surrogate. */
        return 3;
    }
    if (bytes[0] >= 0x80)
        buf_add(out, STR("\xEF\xBF\xBD"));
    else if (letters[bytes[0]])
        buf_add_bytes(out, (char[]){'\\', letters[bytes[0]]}, 2);
    else
        write_unit(out, bytes[0]);
    return 1;
}

void json_write_string(Buf *out, Str bytes)
{
    const uint8_t *text = (const uint8_t *)bytes.ptr;
    size_t written = 0;
    buf_add_char(out, '"');
    for (size_t at = 0; at < bytes.len;) {
        ucs4_t point = 0;
        int plain = text[at] >= 0x80 ? u8_mbtoucr(&point, text + at, bytes.len - at)
                                     : text[at] >= ' ' && text[at] != '"' && text[at] != '\\';
        if (plain > 0) {
            at += (size_t)plain;
            continue;
        }
        buf_add(out, str_slice(bytes, written, at));
        written = at += write_escape(out, text + at, bytes.len - at);
    }
    buf_add(out, str_skip(bytes, written));
    buf_add_char(out, '"');
    if (out->budget)
        budget_work(out->budget, bytes.len / 16);
}

static bool too_large(const Writer *writer)
{
    return error_set(writer->err, ERR_MAX_MEMORY, "the value is too large to write as JSON");
}

static bool write_text(const Writer *writer, Value string)
{
    if (writer->out->len + string.len > writer->max_len)
        return too_large(writer);
    json_write_string(writer->out, value_str(string));
    return true;
}

static bool write_float(const Writer *writer, double real)
{
    const char *word = isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
    if (isfinite(real))
        number_write_float(writer->out, real);
    else if (writer->style & JSON_NON_FINITE)
        buf_add_c(writer->out, word);
    else if (writer->style & JSON_LOSSY)
        json_write_string(writer->out, str_from(word));
    else
        return error_set(writer->err, ERR_OP, "%s cannot be written as JSON", word);
    return true;
}

static void write_separator(const Writer *writer, char separator)
{
    buf_add_bytes(writer->out, (char[]){separator, ' '}, writer->style & JSON_SPACED ? 2 : 1);
}

static bool write_list(const Writer *writer, Value list, int depth)
{
    buf_add_char(writer->out, '[');
    for (size_t i = 0; i < list_len(list); i++) {
        if (i)
            write_separator(writer, ',');
        if (!write_value(writer, list_at(list, i), depth))
            return false;
    }
    buf_add_char(writer->out, ']');
    return true;
}

static bool write_entry(const Writer *writer, Entry entry, int depth)
{
    if (!write_text(writer, entry.key))
        return false;
    write_separator(writer, ':');
    if (!(writer->style & JSON_MASKED && str_starts(value_str(entry.key), "_")))
        return write_value(writer, entry.value, depth);
    json_write_string(writer->out, STR(JSON_MASK));
    return true;
}

static bool write_map(const Writer *writer, Value map, int depth)
{
    size_t count = map_len(map);
    const Entry *entries = count ? map.map->table->entries : NULL;
    AUTO_BUF Buf sorted = {.budget = writer->out->budget};
    if (writer->style & JSON_SORTED && count > 1) {
        buf_add_bytes(&sorted, entries, count * sizeof *entries);
        if (!sorted.ptr || !sort_stable(sorted.ptr, count, sizeof *entries, entry_order, sorted.budget))
            return too_large(writer);
        entries = (const Entry *)sorted.ptr;
    }
    buf_add_char(writer->out, '{');
    for (size_t i = 0; i < count; i++) {
        if (i)
            write_separator(writer, ',');
        if (!write_entry(writer, entries[i], depth))
            return false;
    }
    buf_add_char(writer->out, '}');
    return true;
}

static bool write_container(const Writer *writer, Value value, int depth)
{
    int depth_max = JSON_DEPTH_MAX - (writer->style & JSON_EMBEDDED ? EMBEDDING_DEPTH : 0);
    if (depth <= depth_max)
        return value.type == VALUE_LIST ? write_list(writer, value, depth) : write_map(writer, value, depth);
    if (!(writer->style & JSON_LOSSY))
        return error_set(writer->err, ERR_TOO_DEEP, "the value is nested more than %d deep", depth_max);
    json_write_string(writer->out, STR("[TOO DEEP]"));
    return true;
}

static bool write_unchecked(const Writer *writer, Value value, int depth)
{
    switch (value.type) {
    case VALUE_NULL:
        buf_add(writer->out, STR("null"));
        break;
    case VALUE_BOOL:
        buf_add(writer->out, value.boolean ? STR("true") : STR("false"));
        break;
    case VALUE_INT:
        number_write_int(writer->out, value.integer);
        break;
    case VALUE_FLOAT:
        return write_float(writer, value.real);
    case VALUE_LONG_INT:
        buf_add(writer->out, value_str(value));
        break;
    case VALUE_STRING:
        return write_text(writer, value);
    case VALUE_LIST:
    case VALUE_MAP:
        return write_container(writer, value, depth + 1);
    }
    return true;
}

static bool write_value(const Writer *writer, Value value, int depth)
{
    if (!write_unchecked(writer, value, depth))
        return false;
    const Buf *out = writer->out;
    if (out->failed || out->len > writer->max_len ||
        (out->budget && !budget_work(out->budget, 1 + value.len / 16)))
        return too_large(writer);
    return true;
}

bool json_write_at_most(Buf *out, Value value, unsigned style, size_t max_bytes, Error *err)
{
    Writer writer = {out, style, out->len + min_size(max_bytes, SIZE_MAX - out->len), err};
    return write_value(&writer, value, 0);
}

bool json_write(Buf *out, Value value, unsigned style, Error *err)
{
    return json_write_at_most(out, value, style, SIZE_MAX, err);
}
