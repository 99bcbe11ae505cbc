/* Changes that keep brackets and quotes paired, so that most inputs get past the readers. */
#include "lib/buf.h"
#include "tests/fuzz/common/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t len, size_t max_len);

/* clang-format off */
static const char *const json_values[] = {
    "null", "true", "0", "-1", "1", "2", "255", "65536", "2147483648", "9223372036854775807",
    "-9223372036854775808", "18446744073709551616", "0.5", "-0.0", "1e308", "5e-324", "NaN", "-Infinity", "\"\"",
    "\"a\"", "\"_a\"", "\"5\"", "\"\\u0000\"", "\"\\ud800\"", "\"é😀\"", "\"a\\r\\nb\"", "\"../a\"", "[]", "[[]]",
    "[1, \"a\", null]", "{}", "{\"_k\": 1}", "{\"a\": {\"_b\": [1]}}", NULL};
/* clang-format on */

static unsigned random_state;

static size_t random_below(size_t bound)
{
    return bound ? (size_t)rand_r(&random_state) % bound : 0;
}

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_in_word(char c)
{
    return !is_among(c, "()[]{}\", \n\f");
}

static size_t string_end(Str text, size_t at)
{
    for (at++; at < text.len && text.ptr[at] != '"';)
        at += text.ptr[at] == '\\' ? 2 : 1;
    return min_size(at + 1, text.len);
}

static size_t token_end(Str text, size_t at)
{
    if (text.ptr[at] == '"')
        return string_end(text, at);
    if (!is_in_word(text.ptr[at]))
        return at + 1;
    while (at < text.len && is_in_word(text.ptr[at]))
        at++;
    return at;
}

static size_t group_end(Str text, size_t at)
{
    int depth = 0;
    do {
        depth += is_among(text.ptr[at], "([{") - is_among(text.ptr[at], ")]}");
        at = token_end(text, at);
    } while (depth > 0 && at < text.len);
    return at;
}

/* A word, a string or a bracketed group; each is as likely. Empty if there is none. */
static Str random_span(Str text)
{
    size_t chosen = 0;
    size_t seen = 0;
    for (size_t at = 0; at < text.len; at = token_end(text, at))
        if (!is_among(text.ptr[at], ")]}, \n\f") && random_below(++seen) == 0)
            chosen = at;
    return (Str){text.ptr + chosen, seen ? group_end(text, chosen) - chosen : 0};
}

static void add_value(Buf *out, Str text, Str old)
{
    (void)text, (void)old;
    const char *const *values =
        fuzz_vocabulary.values && random_below(8) ? fuzz_vocabulary.values : json_values;
    size_t count = 0;
    while (values[count])
        count++;
    buf_add_c(out, values[random_below(count)]);
}

static Callable random_callable(void)
{
    static size_t count;
    Callable callable = {0};
    while (fuzz_vocabulary.callable_at(count, &callable))
        count++;
    fuzz_vocabulary.callable_at(random_below(count), &callable);
    return callable;
}

static void add_call(Buf *out, Str text, Str old)
{
    if (!fuzz_vocabulary.callable_at) {
        add_value(out, text, old);
        return;
    }
    Callable callable = random_callable();
    size_t count = callable.min_args + random_below(min_size(callable.max_args - callable.min_args, 3) + 1);
    size_t old_at = random_below(count + 1);
    buf_printf(out, "(%s%s", callable.prefix, callable.name);
    for (size_t i = 0; i < count; i++) {
        buf_add_char(out, ' ');
        if (i == old_at)
            buf_add(out, old);
        else
            add_value(out, text, old);
    }
    buf_add_char(out, ')');
}

static void add_other_span(Buf *out, Str text, Str old)
{
    (void)old;
    buf_add(out, random_span(text));
}

static void add_neighbour(Buf *out, Str text, Str old)
{
    buf_add(out, old);
    buf_add_c(out, random_below(2) ? " " : ", ");
    (random_below(2) ? add_value : add_other_span)(out, text, old);
}

/* Puts a group inside itself, over and over. */
static void add_nested(Buf *out, Str text, Str old)
{
    (void)text;
    Str inner = random_span(old);
    size_t before = (size_t)(inner.ptr - old.ptr);
    size_t times = 2 + random_below(random_below(16) ? 4 : 1200);
    for (size_t i = 0; i < times; i++)
        buf_add(out, str_slice(old, 0, before));
    buf_add(out, inner);
    for (size_t i = 0; i < times; i++)
        buf_add(out, str_skip(old, before + inner.len));
}

typedef void Change(Buf *out, Str donor, Str old);

/* Replaces one span of `text`. Zero if the result would not fit. */
static size_t change_span(Str text, Change *change, Str donor, uint8_t *out, size_t max_len)
{
    AUTO_BUF Buf changed = {0};
    Str old = random_span(text);
    size_t before = (size_t)(old.ptr - text.ptr);
    buf_add(&changed, str_slice(text, 0, before));
    change(&changed, donor, old);
    buf_add(&changed, str_skip(text, before + old.len));
    if (!changed.len || changed.len > max_len)
        return 0;
    memcpy(out, changed.ptr, changed.len);
    return changed.len;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t len, size_t max_len, unsigned seed)
{
    static Change *const changes[] = {add_value, add_value,      add_value,     add_call,  add_call,
                                      add_call,  add_other_span, add_neighbour, add_nested};
    Str text = {(const char *)bytes, len};
    random_state = seed;
    size_t changed = random_below(4)
                         ? change_span(text, changes[random_below(COUNT_OF(changes))], text, bytes, max_len)
                         : 0;
    return changed ? changed : LLVMFuzzerMutate(bytes, len, min_size(2 * len + 16, max_len));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_len, const uint8_t *second,
                                 size_t second_len, uint8_t *out, size_t max_len, unsigned seed)
{
    random_state = seed;
    return change_span((Str){(const char *)first, first_len}, add_other_span,
                       (Str){(const char *)second, second_len}, out, max_len);
}
