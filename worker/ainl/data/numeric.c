/* The grammar of numbers in words and strings. Runs in the worker, on a tenant's text. */
#include "worker/ainl/data/numeric.h"

#include "lib/number.h"
#include "worker/ainl/data/text.h"

#include <math.h>
#include <unictype.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* `text` with every script's decimal digits as ASCII ones. Uses `spare` only if there are any. */
static Str with_ascii_digits(Str text, Buf *spare)
{
    budget_work(spare->budget, text.len / 16);
    if (utf8_length(text) == text.len)
        return text;
    while (text.len) {
        uint32_t point = utf8_take(&text);
        int digit = point < 0x80 ? (int)point - '0' : uc_decimal_value(point);
        if (point >= 0x80 && digit < 0)
            return STR("");
        buf_add_char(spare, (char)('0' + digit));
        budget_work(spare->budget, 1);
    }
    return buf_str(spare);
}

static size_t count_digits(Str text)
{
    size_t count = 0;
    while (count < text.len && is_digit(text.ptr[count]))
        count++;
    return count;
}

/* An optional `-` and digits, of any length. Null otherwise. */
static Value read_integer(Heap *heap, Str text)
{
    int64_t integer = 0;
    if (str_to_int(text, &integer))
        return value_int(integer);
    Str sign = str_slice(text, 0, str_starts(text, "-"));
    Str digits = str_skip(text, sign.len);
    if (digits.len == 0 || count_digits(digits) < digits.len)
        return value_null();
    while (digits.ptr[0] == '0')
        digits = str_skip(digits, 1);
    Value spelt = string_append(heap, value_string(heap, sign), digits);
    spelt.type = VALUE_LONG_INT;
    return spelt;
}

/* Moves the first byte of `*rest` to `out` if it is one of `choices`. */
static bool take_one_of(Str *rest, const char *choices, Buf *out)
{
    if (rest->len == 0 || rest->ptr[0] == '\0' || !strchr(choices, rest->ptr[0]))
        return false;
    buf_add_char(out, rest->ptr[0]);
    *rest = str_skip(*rest, 1);
    return true;
}

/* Moves digits to `out`, dropping single underscores between them. */
static bool take_digits(Str *rest, Buf *out)
{
    size_t count = count_digits(*rest);
    for (size_t run = count; run;) {
        buf_add(out, str_slice(*rest, 0, run));
        *rest = str_skip(*rest, run);
        run = str_starts(*rest, "_") ? count_digits(str_skip(*rest, 1)) : 0;
        *rest = str_skip(*rest, run > 0);
    }
    return count > 0;
}

static Value read_float(Heap *heap, Str text)
{
    AUTO_BUF Buf plain = {.budget = heap->budget};
    bool negative = str_starts(text, "-");
    text = str_skip(text, negative || str_starts(text, "+"));
    if (text_among_nocase(text, "inf infinity nan"))
        return value_float(str_is_nocase(text, "nan") ? NAN : negative ? -INFINITY : INFINITY);
    bool valid = take_digits(&text, &plain);
    if (take_one_of(&text, ".", &plain))
        valid |= take_digits(&text, &plain);
    if (valid && take_one_of(&text, "eE", &plain)) {
        take_one_of(&text, "+-", &plain);
        valid = take_digits(&text, &plain);
    }
    if (!valid || text.len)
        return value_null();
    return value_float(copysign(number_read_float(buf_str(&plain), heap->budget), negative ? -1 : 1));
}

/* As a word, a float needs an exponent, or else a point and no `+` or `_`. */
static bool spelt_as_float(Str text)
{
    if (memchr(text.ptr, 'e', text.len) || memchr(text.ptr, 'E', text.len))
        return true;
    return memchr(text.ptr, '.', text.len) && !memchr(text.ptr, '_', text.len) && text.ptr[0] != '+';
}

Value word_value(Heap *heap, Value word)
{
    Str text = value_str(word);
    if (text.len && (text.ptr[0] == '_' || (text.ptr[0] >= 'A' && text.ptr[0] <= 'z'))) {
        if (str_is(text, "true") || str_is(text, "false"))
            return value_bool(text.ptr[0] == 't');
        return str_is(text, "null") ? value_null() : word;
    }
    AUTO_BUF Buf spare = {.budget = heap->budget};
    Str trimmed = text_trim(text, TRIM_BOTH, heap->budget);
    Str ascii = with_ascii_digits(trimmed, &spare);
    Value number = trimmed.len == text.len ? read_integer(heap, ascii) : value_null();
    if (number.type == VALUE_NULL && spelt_as_float(ascii))
        number = read_float(heap, ascii);
    return number.type == VALUE_NULL ? word : number;
}

Value number_in(Heap *heap, Value value)
{
    if (value.type != VALUE_STRING)
        return is_number(value) ? value : value_null();
    AUTO_BUF Buf spare = {.budget = heap->budget};
    Str text = with_ascii_digits(text_trim(value_str(value), TRIM_BOTH, heap->budget), &spare);
    Value integer = read_integer(heap, text);
    return integer.type == VALUE_NULL ? read_float(heap, text) : integer;
}

Value fail_overflow(Context *context)
{
    return context_fail(context, CAUSE_OVERFLOW, "integer overflow: arithmetic is limited to 64 bits");
}

Value to_number(Context *context, Value value)
{
    Value number = number_in(context->heap, value);
    if (number.type != VALUE_NULL)
        return number;
    if (value.type == VALUE_STRING)
        context_fail(context, CAUSE_VALUE, "expected a number, got a string that does not spell one");
    else
        context_fail(context, CAUSE_TYPE, "expected a number, got %s", value_type_name(value));
    return value_int(0);
}

double to_real(Context *context, Value value)
{
    Value number = to_number(context, value);
    if (number.type != VALUE_LONG_INT)
        return real_of(number);
    fail_overflow(context);
    return 0;
}

int64_t to_integer(Context *context, Value value)
{
    Value number = to_number(context, value);
    if (is_integer(number))
        return integer_of(number);
    if (number.type == VALUE_FLOAT && number.real >= -0x1p63 && number.real < 0x1p63)
        return (int64_t)number.real;
    if (number.type == VALUE_FLOAT && isnan(number.real))
        context_fail(context, CAUSE_VALUE, "nan has no integer value");
    fail_overflow(context);
    return 0;
}
