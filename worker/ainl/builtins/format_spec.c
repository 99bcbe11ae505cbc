/* Format specs, as in Python's str.format. Runs in the worker; a tenant chooses widths and precisions. */
#include "worker/ainl/builtins/format_spec.h"

#include "lib/number.h"
#include "worker/ainl/data/display.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/text.h"

#include <math.h>

/* Beyond every digit that a double has. It bounds what printf allocates. */
enum { FLOAT_PRECISION_MAX = 2000, USUAL_PRECISION = 6 };

/* A character that was not given is zero; a number, -1. */
typedef struct {
    Str fill;
    char align, sign, grouping, type;
    bool no_negative_zero, alternate, zero_padded;
    int64_t width, precision;
} Spec;

int64_t format_take_number(Str *rest)
{
    int64_t number = -1;
    for (; rest->len && rest->ptr[0] >= '0' && rest->ptr[0] <= '9'; *rest = str_skip(*rest, 1))
        number = min_i64(max_i64(number, 0) * 10 + (rest->ptr[0] - '0'), INT32_MAX);
    return number;
}

static bool is_one_of(char c, const char *choices)
{
    return c && strchr(choices, c);
}

static char take_option(Str *rest, const char *choices)
{
    if (rest->len == 0 || !is_one_of(rest->ptr[0], choices))
        return '\0';
    char option = rest->ptr[0];
    *rest = str_skip(*rest, 1);
    return option;
}

static bool read_spec(Str text, Spec *spec)
{
    Str fill = utf8_prefix(text, 1);
    bool has_fill = text.len > fill.len && is_one_of(text.ptr[fill.len], "<>=^");
    text = str_skip(text, has_fill ? fill.len : 0);
    spec->align = take_option(&text, "<>=^");
    spec->sign = take_option(&text, "+- ");
    spec->no_negative_zero = take_option(&text, "z");
    spec->alternate = take_option(&text, "#");
    spec->zero_padded = !has_fill && take_option(&text, "0");
    spec->fill = has_fill ? fill : spec->zero_padded ? STR("0") : STR(" ");
    spec->width = format_take_number(&text);
    spec->grouping = take_option(&text, ",_");
    bool has_point = take_option(&text, ".");
    spec->precision = has_point ? format_take_number(&text) : -1;
    spec->type = take_option(&text, "sbcdoxXneEfFgG%");
    return text.len == 0 && (!has_point || spec->precision >= 0);
}

static void add_fill(Buf *out, Str fill, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_add(out, fill);
        budget_work(out->budget, 1);
    }
}

/* `prefix` is a number's sign and base, which `=` puts before the padding. */
static void add_aligned(Buf *out, const Spec *spec, Str prefix, Str body)
{
    size_t padding = (size_t)max_i64(spec->width - (int64_t)(prefix.len + utf8_length(body)), 0);
    size_t before = spec->align == '>' ? padding : spec->align == '^' ? padding / 2 : 0;
    size_t within = spec->align == '=' ? padding : 0;
    add_fill(out, spec->fill, before);
    buf_add(out, prefix);
    add_fill(out, spec->fill, within);
    buf_add(out, body);
    add_fill(out, spec->fill, padding - before - within);
    budget_work(out->budget, body.len / 16);
}

/* Separates groups of digits, with zeros in front until they fill `width`. */
static void add_grouped(Buf *out, const Spec *spec, Str digits, int64_t width)
{
    size_t group = is_one_of(spec->type, "boxX") ? 4 : 3;
    size_t count = max_size(digits.len, width > 0 ? (size_t)width - ((size_t)width - 1) / (group + 1) : 0);
    for (; count > 0; count--) {
        buf_add_bytes(out, count > digits.len ? "0" : &digits.ptr[digits.len - count], 1);
        if (count > 1 && (count - 1) % group == 0)
            buf_add_char(out, spec->grouping);
        budget_work(out->budget, 1);
    }
}

/* `text` has no sign. Its first `whole` bytes are the digits before any point. */
static void add_number(Buf *out, Spec spec, bool negative, Str text, size_t whole)
{
    AUTO_BUF Buf prefix = {.budget = out->budget};
    AUTO_BUF Buf body = {.budget = out->budget};
    if (!spec.align)
        spec.align = spec.zero_padded ? '=' : '>';
    buf_add_c(&prefix, negative ? "-" : spec.sign == '+' ? "+" : spec.sign == ' ' ? " " : "");
    if (spec.alternate && is_one_of(spec.type, "boxX"))
        buf_printf(&prefix, "0%c", spec.type);
    size_t grouped = spec.grouping ? whole : 0;
    bool pads_groups = spec.align == '=' && str_is(spec.fill, "0");
    if (grouped)
        add_grouped(&body, &spec, str_slice(text, 0, whole),
                    pads_groups ? spec.width - (int64_t)(prefix.len + text.len - whole) : 0);
    buf_add(&body, str_skip(text, grouped));
    add_aligned(out, &spec, buf_str(&prefix), buf_str(&body));
}

static bool format_string(Buf *out, Spec spec, Str text)
{
    if (spec.sign || spec.alternate || spec.no_negative_zero || spec.grouping || spec.align == '=' ||
        (spec.type && spec.type != 's'))
        return false;
    add_aligned(out, &spec, STR(""), spec.precision < 0 ? text : utf8_prefix(text, (size_t)spec.precision));
    return true;
}

static bool format_character(Buf *out, Spec spec, Value point)
{
    if (spec.sign || spec.alternate || spec.grouping || !is_integer(point) ||
        (uint64_t)integer_of(point) > 0x10FFFF)
        return false;
    AUTO_BUF Buf character = {.budget = out->budget};
    utf8_add(&character, (uint32_t)integer_of(point));
    add_number(out, spec, false, buf_str(&character), 0);
    return true;
}

static void add_digits(Buf *out, uint64_t size, char type)
{
    unsigned base = type == 'b' ? 2 : type == 'o' ? 8 : is_one_of(type, "xX") ? 16 : 10;
    if (size >= base)
        add_digits(out, size / base, type);
    buf_add_char(out, (type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[size % base]);
}

static bool format_integer(Buf *out, Spec spec, Value number)
{
    bool is_decimal = !is_one_of(spec.type, "boxX");
    if (spec.precision >= 0 || spec.no_negative_zero || spec.type == 's' ||
        (!is_decimal && (spec.grouping == ',' || number.type == VALUE_LONG_INT)))
        return false;
    if (spec.type == 'c')
        return format_character(out, spec, number);
    AUTO_BUF Buf digits = {.budget = out->budget};
    bool negative = is_integer(number) ? integer_of(number) < 0 : str_starts(value_str(number), "-");
    if (is_integer(number))
        add_digits(&digits, negative ? -(uint64_t)integer_of(number) : (uint64_t)integer_of(number),
                   spec.type);
    else
        buf_add(&digits, str_skip(value_str(number), negative));
    add_number(out, spec, negative, buf_str(&digits), digits.len);
    return true;
}

/*
 * With a precision but no type: as `g`, but with a digit after the point, and an exponent one digit sooner.
 */
static void add_untyped_real(Buf *text, const Spec *spec, double size)
{
    int precision = (int)max_i64(spec->precision, 1);
    buf_printf(text, spec->alternate ? "%#.*g" : "%.*g", precision, size);
    size_t whole = strspn(text->ptr, "0123456789");
    if (!isfinite(size) || strchr(text->ptr, 'e'))
        return;
    if (whole < (size_t)precision || (text->ptr[0] == '0' && size != 0)) {
        buf_add_c(text, whole == text->len ? ".0" : "");
        return;
    }
    text->len = 0;
    buf_printf(text, spec->alternate ? "%#.*e" : "%.*e", precision - 1, size);
    size_t exponent_at = strcspn(text->ptr, "e");
    size_t end = exponent_at;
    while (!spec->alternate && end > 1 && is_one_of(text->ptr[end - 1], "0."))
        end--;
    memmove(text->ptr + end, text->ptr + exponent_at, text->len - exponent_at);
    text->len -= exponent_at - end;
}

static void add_real(Buf *text, const Spec *spec, double size)
{
    int precision = spec->precision < 0 ? USUAL_PRECISION : (int)spec->precision;
    if (is_one_of(spec->type, "eE"))
        buf_printf(text, spec->alternate ? "%#.*e" : "%.*e", precision, size);
    else if (is_one_of(spec->type, "fF%"))
        buf_printf(text, spec->alternate ? "%#.*f" : "%.*f", precision,
                   spec->type == '%' ? size * 100 : size);
    else if (spec->type)
        buf_printf(text, spec->alternate ? "%#.*g" : "%.*g", precision, size);
    else if (spec->precision >= 0)
        add_untyped_real(text, spec, size);
    else
        number_write_float(text, size);
    for (size_t i = 0; is_one_of(spec->type, "EFG") && i < text->len; i++)
        if (text->ptr[i] >= 'a')
            text->ptr[i] ^= 0x20;
    buf_add_c(text, spec->type == '%' ? "%" : "");
}

static bool format_real(Buf *out, Spec spec, double real)
{
    if (is_one_of(spec.type, "sbcdoxX") || spec.precision > FLOAT_PRECISION_MAX)
        return false;
    AUTO_BUF Buf text = {.budget = out->budget};
    add_real(&text, &spec, fabs(real));
    buf_add_char(&text, '\0');
    bool shown_as_zero = spec.no_negative_zero && strtod(text.ptr, NULL) == 0;
    bool negative = signbit(real) && !isnan(real) && !shown_as_zero;
    add_number(out, spec, negative, str_from(text.ptr), strspn(text.ptr, "0123456789"));
    budget_work(out->budget, text.len);
    return true;
}

static bool format_with(Context *context, Buf *out, Value value, Spec spec)
{
    if (value.type == VALUE_STRING)
        return format_string(out, spec, value_str(value));
    if (!is_number(value) || (spec.type == 'n' && spec.grouping))
        return false;
    if (value.type == VALUE_FLOAT || is_one_of(spec.type, "eEfFgG%"))
        return format_real(out, spec, to_real(context, value));
    return format_integer(out, spec, value);
}

void format_value(Context *context, Buf *out, Value value, Str spec_text)
{
    Spec spec = {0};
    if (spec_text.len == 0)
        display(context, out, value, DISPLAY_PLAIN);
    else if (!read_spec(spec_text, &spec))
        context_fail(context, CAUSE_VALUE, "bad format string: a field's spec is malformed");
    else if (!format_with(context, out, value, spec))
        context_fail(context, CAUSE_VALUE, "a field's spec does not suit its %s", value_type_name(value));
}
