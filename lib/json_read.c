/* The JSON reader. Runs in the worker, broker and gateway, on bytes from tenants, workers and other hosts. */
#include "lib/json.h"
#include "lib/number.h"
#include "lib/utf8.h"

#include <math.h>
#include <unistr.h>

enum { KEY_CACHE_SLOTS = 64 };

typedef struct {
    Str text;
    size_t at;
    Heap *heap; /* NULL when only checking: then nothing is built or allocated. */
    Buf stack;  /* The finished members of the containers that are open. */
    Buf decoded;
    Value keys[KEY_CACHE_SLOTS]; /* Recent keys, so that a list of records shares them. */
    Error *err;
} Reader;

static bool read_value(Reader *reader, int depth, Value *value);

static bool fail(const Reader *reader, const char *problem)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < reader->at && i < reader->text.len; i++) {
        bool newline = reader->text.ptr[i] == '\n';
        line += newline;
        column = newline ? 1 : column + !utf8_continues(reader->text.ptr[i]);
    }
    return error_set(reader->err, ERR_BAD_JSON, "%s at line %zu, column %zu", problem, line, column);
}

/* The next byte, or -1 at the end. */
static inline int peek(const Reader *reader)
{
    return reader->at < reader->text.len ? (unsigned char)reader->text.ptr[reader->at] : -1;
}

static inline bool accept(Reader *reader, char expected)
{
    bool found = peek(reader) == expected;
    reader->at += found;
    return found;
}

static bool accept_word(Reader *reader, const char *word)
{
    bool found = str_starts(str_skip(reader->text, reader->at), word);
    reader->at += found ? strlen(word) : 0;
    return found;
}

static inline void skip_space(Reader *reader)
{
    for (int c = peek(reader); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = peek(reader))
        reader->at++;
}

static inline bool skip_digits(Reader *reader)
{
    size_t start = reader->at;
    while (peek(reader) >= '0' && peek(reader) <= '9')
        reader->at++;
    return reader->at > start;
}

static bool read_number(Reader *reader, Value *value)
{
    size_t start = reader->at;
    accept(reader, '-');
    if (!accept(reader, '0') && !skip_digits(reader))
        return fail(reader, "expected a value");
    size_t integer_end = reader->at;
    if (accept(reader, '.') && !skip_digits(reader))
        return fail(reader, "expected a digit");
    if (accept(reader, 'e') || accept(reader, 'E')) {
        if (!accept(reader, '+'))
            accept(reader, '-');
        if (!skip_digits(reader))
            return fail(reader, "expected a digit");
    }
    if (!reader->heap)
        return true;
    Str digits = str_slice(reader->text, start, reader->at);
    int64_t integer = 0;
    if (reader->at > integer_end) {
        *value = value_float(number_read_float(digits, reader->heap->budget));
    } else if (str_to_int(digits, &integer)) {
        *value = value_int(integer);
    } else {
        *value = value_string(reader->heap, digits);
        value->type = VALUE_LONG_INT;
    }
    return true;
}

static bool read_hex4(Reader *reader, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, reader->at++) {
        int c = peek(reader);
        int lower = c | 0x20;
        if (c >= '0' && c <= '9')
            *unit = *unit * 16 + (uint32_t)(c - '0');
        else if (lower >= 'a' && lower <= 'f')
            *unit = *unit * 16 + (uint32_t)(lower - 'a' + 10);
        else
            return false;
    }
    return true;
}

/* After `\u`. A surrogate pair gives one code point; half of one stands for itself. */
static bool read_unicode_escape(Reader *reader, uint32_t *point)
{
    if (!read_hex4(reader, point))
        return fail(reader, "expected four hex digits");
    size_t after_first = reader->at;
    uint32_t low = 0;
    if ((*point & 0xFC00) == 0xD800 && accept_word(reader, "\\u") && read_hex4(reader, &low) &&
        (low & 0xFC00) == 0xDC00)
        *point = 0x10000 + ((*point & 0x3FF) << 10) + (low & 0x3FF);
    else
        reader->at = after_first;
    return true;
}

/* After a backslash. */
static bool read_escape(Reader *reader, uint32_t *point)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (accept(reader, 'u'))
        return read_unicode_escape(reader, point);
    const char *letter = peek(reader) > 0 ? strchr(letters, peek(reader)) : NULL;
    if (!letter)
        return fail(reader, "unknown escape");
    reader->at++;
    *point = (uint32_t)meanings[letter - letters];
    return true;
}

/* Moves to the next quote or backslash. */
static inline bool skip_plain_text(Reader *reader)
{
    const uint8_t *bytes = (const uint8_t *)reader->text.ptr;
    size_t end = reader->text.len;
    size_t at = reader->at;
    int width = 1;
    for (; at < end && bytes[at] >= ' ' && bytes[at] != '"' && bytes[at] != '\\'; at += (size_t)width) {
        ucs4_t point = 0;
        width = bytes[at] < 0x80 ? 1 : u8_mbtoucr(&point, bytes + at, end - at);
        if (width < 0)
            break;
    }
    reader->at = at;
    if (width < 0)
        return fail(reader, "text that is not UTF-8");
    if (at == end || bytes[at] < ' ')
        return fail(reader, at == end ? "unterminated string" : "unescaped control character");
    return true;
}

/* After the opening quote. `*bytes` lasts until the next string is read. */
static bool read_text(Reader *reader, Str *bytes)
{
    reader->decoded.len = 0;
    for (bool escaped = false;; escaped = true) {
        size_t start = reader->at;
        if (!skip_plain_text(reader))
            return false;
        *bytes = (Str){reader->text.ptr + start, reader->at - start};
        bool closed = reader->text.ptr[reader->at++] == '"';
        if (closed && !escaped)
            return true;
        uint32_t point = 0;
        if (!closed && !read_escape(reader, &point))
            return false;
        if (reader->heap)
            buf_add(&reader->decoded, *bytes);
        if (closed) {
            *bytes = buf_str(&reader->decoded);
            return true;
        }
        if (reader->heap)
            utf8_add(&reader->decoded, point);
    }
}

static bool read_key(Reader *reader, Value *key)
{
    Str bytes = {0};
    skip_space(reader);
    if (!accept(reader, '"'))
        return fail(reader, "expected a key in double quotes");
    if (!read_text(reader, &bytes))
        return false;
    if (reader->heap) {
        size_t mix =
            bytes.len ? bytes.len * 7 + (uint8_t)bytes.ptr[0] * 3U + (uint8_t)bytes.ptr[bytes.len - 1] : 0;
        Value *cached = &reader->keys[mix % KEY_CACHE_SLOTS];
        if (cached->type != VALUE_STRING || !str_equal(value_str(*cached), bytes))
            *cached = value_string(reader->heap, bytes);
        *key = *cached;
    }
    skip_space(reader);
    return accept(reader, ':') || fail(reader, "expected ':'");
}

static bool within_budget(const Reader *reader)
{
    Budget *budget = reader->heap->budget;
    if (budget_work(budget, 1) && budget->spent == BUDGET_LEFT)
        return true;
    return error_set(reader->err, budget->spent == BUDGET_NO_TIME ? ERR_MAX_TIME : ERR_MAX_MEMORY,
                     "the JSON is too large for this run's limits");
}

static bool push_member(Reader *reader, Value member)
{
    if (!reader->heap)
        return true;
    buf_add_bytes(&reader->stack, &member, sizeof member);
    return within_budget(reader);
}

/* Turns the members above `base` into their container, which is made at its exact size. */
static Value pop_container(Reader *reader, size_t base, bool is_map)
{
    size_t count = (reader->stack.len - base) / sizeof(Value);
    const Value *members = count ? (const Value *)(reader->stack.ptr + base) : NULL;
    reader->stack.len = base;
    if (!is_map)
        return list_of(reader->heap, members, count);
    Value map = value_map(reader->heap, count / 2);
    for (size_t i = 0; i < count; i += 2)
        map_set(reader->heap, map, members[i], members[i + 1]);
    return map;
}

/* After the opening bracket. */
static bool read_container(Reader *reader, int depth, bool is_map, Value *value)
{
    if (depth > JSON_DEPTH_MAX)
        return error_set(reader->err, ERR_TOO_DEEP, "JSON is nested more than %d deep", JSON_DEPTH_MAX);
    char closer = is_map ? '}' : ']';
    size_t base = reader->stack.len;
    skip_space(reader);
    for (bool more = !accept(reader, closer); more;) {
        Value member = {0};
        if (is_map && !(read_key(reader, &member) && push_member(reader, member)))
            return false;
        if (!read_value(reader, depth, &member) || !push_member(reader, member))
            return false;
        skip_space(reader);
        more = accept(reader, ',');
        if (!more && !accept(reader, closer))
            return fail(reader, is_map ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    if (reader->heap)
        *value = pop_container(reader, base, is_map);
    return true;
}

static bool read_word(Reader *reader, Value *value)
{
    static const struct {
        const char *word;
        Value value;
    } words[] = {
        {"null", {.type = VALUE_NULL}},
        {"true", {.type = VALUE_BOOL, .boolean = true}},
        {"false", {.type = VALUE_BOOL, .boolean = false}},
        {"NaN", {.type = VALUE_FLOAT, .real = NAN}},
        {"Infinity", {.type = VALUE_FLOAT, .real = INFINITY}},
        {"-Infinity", {.type = VALUE_FLOAT, .real = -INFINITY}},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        bool standard = words[i].value.type != VALUE_FLOAT;
        if ((standard || reader->heap) && accept_word(reader, words[i].word)) {
            *value = words[i].value;
            return true;
        }
    }
    return false;
}

static bool read_value(Reader *reader, int depth, Value *value)
{
    skip_space(reader);
    int first = peek(reader);
    if (accept(reader, '{') || accept(reader, '['))
        return read_container(reader, depth + 1, first == '{', value);
    if (accept(reader, '"')) {
        Str bytes = {0};
        if (!read_text(reader, &bytes))
            return false;
        if (reader->heap)
            *value = value_string(reader->heap, bytes);
        return true;
    }
    return ((first < '0' || first > '9') && read_word(reader, value)) || read_number(reader, value);
}

static bool read_document(Reader *reader, Value *value)
{
    if (!read_value(reader, 0, value))
        return false;
    skip_space(reader);
    return peek(reader) < 0 || fail(reader, "unexpected text after the value");
}

bool json_read(Heap *heap, Str text, Value *value, Error *err)
{
    Reader reader = {
        .text = text, .heap = heap, .stack.budget = heap->budget, .decoded.budget = heap->budget, .err = err};
    accept_word(&reader, "\xEF\xBB\xBF");
    bool ok = read_document(&reader, value) && within_budget(&reader);
    buf_free(&reader.stack);
    buf_free(&reader.decoded);
    budget_work(heap->budget, reader.at / 16);
    return ok;
}

bool json_check(Str text, Error *err)
{
    Reader reader = {.text = text, .err = err};
    Value unused = {0};
    return read_document(&reader, &unused);
}
