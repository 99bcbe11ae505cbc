/* `format` and `println`. A tenant's template is read here, and never reaches printf. */
#include "lib/utf8.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/big.h"
#include "worker/ptc/data/print.h"

#include <ctype.h>
#include <math.h>

enum { WIDTH_MAX = 1000 * 1000, PRECISION_MAX = 340, USUAL_PRECISION = 6, DIGITS_A_GROUP = 3 };

typedef struct {
    bool left, zeros, plus, grouped;
    int width, precision; /* -1 if there is no precision. */
    char conversion;
} Directive;

static bool accept(Str *rest, char mark)
{
    bool found = rest->len && rest->ptr[0] == mark;
    *rest = str_skip(*rest, found);
    return found;
}

static int read_amount(Lisp *lisp, Str *rest, int max)
{
    int amount = 0;
    for (; rest->len && isdigit((uint8_t)rest->ptr[0]); *rest = str_skip(*rest, 1))
        if ((amount = amount * 10 + rest->ptr[0] - '0') > max)
            lisp_fail(lisp, FAULT_RUNTIME, "a width may be %d, and a precision %d", WIDTH_MAX, PRECISION_MAX);
    return amount;
}

/* After the `%`. */
static Directive read_directive(Lisp *lisp, Str *rest)
{
    Directive directive = {0};
    for (size_t before = 0; before != rest->len;) {
        before = rest->len;
        directive.left |= accept(rest, '-');
        directive.zeros |= accept(rest, '0');
        directive.plus |= accept(rest, '+');
        directive.grouped |= accept(rest, ',');
    }
    directive.width = read_amount(lisp, rest, WIDTH_MAX);
    directive.precision = accept(rest, '.') ? read_amount(lisp, rest, PRECISION_MAX) : -1;
    if (!rest->len || !rest->ptr[0] || !strchr("sdfexXon%", rest->ptr[0]))
        lisp_fail(lisp, FAULT_RUNTIME, "no directive ends in `%.*s`", STR_ARG(utf8_prefix(*rest, 1)));
    directive.conversion = rest->ptr[0];
    *rest = str_skip(*rest, 1);
    return directive;
}

/* Java rounds a half away from zero, where printf would round it to even, so a half is nudged outwards. */
static void write_float(Lisp *lisp, Buf *out, const Directive *directive, double real)
{
    int precision = directive->precision < 0 ? USUAL_PRECISION : directive->precision;
    lisp_work(lisp, 32 + (size_t)precision);
    if (!isfinite(real)) {
        print_plainly(lisp, out, term_float(real));
    } else if (directive->conversion == 'e') {
        buf_printf(out, "%.*e", precision, real);
    } else {
        double scaled = fabs(real) * pow(10, precision);
        bool is_half = scaled < 0x1p50 && scaled - floor(scaled) == 0.5;
        buf_printf(out, "%.*f", precision, is_half ? nextafter(real, copysign(INFINITY, real)) : real);
    }
}

static void write_value(Lisp *lisp, Buf *out, const Directive *directive, Term value)
{
    char conversion = directive->conversion;
    if (conversion == 's') {
        print_plainly(lisp, out, value);
        out->len =
            directive->precision < 0 ? out->len : utf8_prefix(buf_str(out), (size_t)directive->precision).len;
    } else if (conversion == 'f' || conversion == 'e') {
        write_float(lisp, out, directive, arithmetic_float(lisp, value));
    } else {
        big_write(lisp, out, expect_type(lisp, value, IS_INTEGER, "an integer"),
                  conversion == 'd'   ? 10
                  : conversion == 'o' ? 8
                  : conversion == 'x' ? 16
                                      : -16);
    }
}

static void add_copies(Buf *out, char c, size_t count)
{
    while (count--)
        buf_add_char(out, c);
}

static void add_padded(Lisp *lisp, Buf *out, const Directive *directive, Str text)
{
    bool is_number = directive->conversion != 's';
    Str sign = !is_number ? STR("") : accept(&text, '-') ? STR("-") : str_from(directive->plus ? "+" : "");
    size_t digits = 0;
    while (is_number && directive->grouped && digits < text.len && isdigit((uint8_t)text.ptr[digits]))
        digits++;
    size_t len = sign.len + utf8_length(text) + (digits ? (digits - 1) / DIGITS_A_GROUP : 0);
    size_t padding = (size_t)directive->width - min_size((size_t)directive->width, len);
    bool zeros = is_number && directive->zeros;
    lisp_work(lisp, (len + padding) / 4);
    add_copies(out, ' ', directive->left || zeros ? 0 : padding);
    buf_add(out, sign);
    add_copies(out, '0', !directive->left && zeros ? padding : 0);
    for (size_t i = 0; i < text.len; i++) {
        add_copies(out, ',', i && i < digits && (digits - i) % DIGITS_A_GROUP == 0);
        buf_add_char(out, text.ptr[i]);
    }
    add_copies(out, ' ', directive->left ? padding : 0);
}

static Term format(Lisp *lisp, Args args)
{
    Str rest = expect_str(lisp, args.at[0]);
    Buf out = {.budget = lisp->budget};
    AUTO_BUF Buf field = {.budget = lisp->budget};
    lisp_work(lisp, rest.len / 4);
    for (size_t next = 1; rest.len;) {
        size_t len = rest.len;
        Str plain = str_cut(&rest, '%');
        buf_add(&out, plain);
        if (plain.len == len)
            break;
        Directive directive = read_directive(lisp, &rest);
        if (directive.conversion == '%' || directive.conversion == 'n') {
            buf_add_char(&out, directive.conversion == 'n' ? '\n' : '%');
            continue;
        }
        if (next == args.count)
            lisp_fail(lisp, FAULT_RUNTIME, "the template has more directives than there are values");
        field.len = 0;
        write_value(lisp, &field, &directive, args.at[next++]);
        add_padded(lisp, &out, &directive, buf_str(&field));
    }
    return string_from(lisp, &out);
}

/* The variant says whether strings are quoted. No more is printed than an entry can hold. */
static Term println(Lisp *lisp, Args args)
{
    const size_t max_bytes = 4 * PRINT_MAX_CHARACTERS;
    AUTO_BUF Buf line = {.budget = lisp->budget};
    for (size_t i = 0; i < args.count && line.len < max_bytes; i++) {
        buf_add_c(&line, i ? " " : "");
        if (args.at[i].type == TERM_STRING && !args.variant)
            buf_add(&line, utf8_prefix(term_str(args.at[i]), PRINT_MAX_CHARACTERS));
        else
            print_preview(lisp, &line, args.at[i], max_bytes);
    }
    lisp_work(lisp, line.len / 8);
    lisp_print(lisp, buf_str(&line));
    return term_nil();
}

const Builtin format_builtins[] = {
    {{"format", 1, MANY, "template x...",
      "Fills in %s %d %f %e %x %o and %%, with width, precision and the flags - 0 + and comma."},
     format,
     0},
    {{"println", 0, MANY, "x...", "Adds a line to the prints, and gives nil."}, println, false},
    {{"print", 0, MANY, "x...", "As println."}, println, false},
    {{"prn", 0, MANY, "x...", "As println, with strings in quotes."}, println, true},
    {.run = NULL},
};
