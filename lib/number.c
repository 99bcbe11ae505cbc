/* Number formatting over libc's correctly rounded conversions, with short cuts that are exact. */
#include "lib/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/* Writes `magnitude` with a point before its last `decimals` digits, if any. */
static void write_scaled(Buf *out, bool negative, uint64_t magnitude, size_t decimals)
{
    char digits[32];
    char *at = digits + sizeof digits;
    for (size_t written = 0; magnitude || written <= decimals; written++) {
        if (written && written == decimals)
            *--at = '.';
        *--at = (char)('0' + magnitude % 10);
        magnitude /= 10;
    }
    if (negative)
        *--at = '-';
    buf_add_bytes(out, at, (size_t)(digits + sizeof digits - at));
}

void number_write_int(Buf *out, int64_t integer)
{
    write_scaled(out, integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0);
}

/* Up to 15 digits, an integer and a power of ten are both exact, so their quotient rounds as strtod would. */
static bool write_short_decimal(Buf *out, double real)
{
    double size = fabs(real);
    if (size < 1e-4 && size != 0)
        return false;
    for (size_t decimals = 1; decimals <= 6 && size * powers_of_ten[decimals] < 1e15; decimals++) {
        double scaled = (double)(uint64_t)(size * powers_of_ten[decimals] + 0.5);
        if (scaled / powers_of_ten[decimals] == size) {
            write_scaled(out, signbit(real), (uint64_t)scaled, decimals);
            return true;
        }
    }
    return false;
}

/*
 * Above a power of two, doubles lie twice as far apart as below it, so the nearest digits may not be the
 * ones.
 */
static bool reads_back(char *text, size_t size, int digits, double real)
{
    int exponent = 0;
    snprintf(text, size, "%.*g", digits, real);
    if (strtod(text, NULL) != real && fabs(frexp(real, &exponent)) == 0.5)
        snprintf(text, size, "%.*Lg", digits, real * (1 + 0x1p-55L));
    return strtod(text, NULL) == real;
}

static void write_shortest(Buf *out, double real)
{
    char text[40];
    int digits = fabs(real) < DBL_MIN ? 1 : DBL_DIG;
    while (!reads_back(text, sizeof text, digits, real) && digits < DBL_DECIMAL_DIG)
        digits++;
    /* %g turns to an exponent at 10^digits; we do so at 10^16. */
    if (fabs(real) >= 1e16 && !strchr(text, 'e'))
        snprintf(text, sizeof text, "%.*e", digits - 1, real);
    else if (fabs(real) >= 1 && fabs(real) < 1e16 && (!strchr(text, '.') || strchr(text, 'e')))
        snprintf(text, sizeof text, "%.1f", real);
    buf_add_c(out, text);
}

void number_write_float(Buf *out, double real)
{
    if (isnan(real))
        buf_add_c(out, "nan");
    else if (isinf(real))
        buf_add_c(out, real < 0 ? "-inf" : "inf");
    else if (!write_short_decimal(out, real))
        write_shortest(out, real);
}

static bool read_short_decimal(Str text, double *real)
{
    bool negative = str_starts(text, "-");
    if (text.len > (size_t)DBL_DIG + negative)
        return false;
    int64_t scaled = 0;
    size_t decimals = 0;
    for (size_t i = negative; i < text.len; i++) {
        if (text.ptr[i] == '.')
            decimals = text.len - i - 1;
        else if (text.ptr[i] >= '0' && text.ptr[i] <= '9')
            scaled = scaled * 10 + (text.ptr[i] - '0');
        else
            return false;
    }
    *real = copysign((double)scaled / powers_of_ten[decimals], negative ? -1 : 1);
    return true;
}

double number_read_float(Str text, Budget *budget)
{
    double real = 0;
    if (read_short_decimal(text, &real))
        return real;
    AUTO_BUF Buf terminated = {.budget = budget};
    buf_add(&terminated, text);
    buf_add_char(&terminated, '\0');
    return terminated.failed ? 0 : strtod(terminated.ptr, NULL);
}
