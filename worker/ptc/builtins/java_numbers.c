/* Java's Math and number parsers, on a tenant's values. Unlike Clojure's names, these refuse bad input. */
#include "worker/ptc/builtins/java.h"
#include "worker/ptc/builtins/numbers.h"
#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/chars.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

int64_t java_integer(Lisp *lisp, Term term, int bits)
{
    double limit = ldexp(1, bits - 1);
    bool fits = term.type == TERM_INT ? bits == 64 || term.integer == (int32_t)term.integer
                : term.type == TERM_FLOAT
                    ? isnan(term.real) || (term.real >= -limit && term.real <= limit - 1)
                    : false;
    if (!fits)
        lisp_expected(lisp, bits == 64 ? "a number within 64 bits" : "a number within 32 bits", term);
    return expect_index(lisp, term);
}

static Term expect_primitive(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, 1 << TERM_INT | IS_FLOAT, "a long or a double");
}

static Term absolute(Lisp *lisp, Args args)
{
    Term number = expect_primitive(lisp, args.at[0]);
    if (number.type == TERM_FLOAT)
        return term_float(fabs(number.real));
    return number.integer < 0 && number.integer != INT64_MIN ? term_int(-number.integer) : number;
}

/* The variant is the order that wins. Java has -0.0 below 0.0. */
static Term extreme(Lisp *lisp, Args args)
{
    Term a = expect_primitive(lisp, args.at[0]);
    Term b = expect_type(lisp, args.at[1], 1 << a.type, "two longs or two doubles");
    int order = arithmetic_order(lisp, a, b);
    if (order == 0 && a.type == TERM_FLOAT)
        order = signbit(a.real) ? -1 : 1;
    return order == UNORDERED ? term_float(NAN) : order == args.variant ? a : b;
}

enum { CEIL, FLOOR, SQRT, LOG, LOG10, EXP, SIN, COS, TAN };

static Term of_double(Lisp *lisp, Args args)
{
    static double (*const functions[])(double) = {ceil, floor, sqrt, log, log10, exp, sin, cos, tan};
    return term_float(functions[args.variant](arithmetic_float(lisp, args.at[0])));
}

static Term power(Lisp *lisp, Args args)
{
    return term_float(number_power(arithmetic_float(lisp, args.at[0]), arithmetic_float(lisp, args.at[1])));
}

static Term round_half_up(Lisp *lisp, Args args)
{
    double real = expect_type(lisp, args.at[0], IS_FLOAT, "a double").real;
    return term_int(arithmetic_saturate(floor(real) + (real - floor(real) >= 0.5)));
}

static noreturn void refuse_text(Lisp *lisp, Term text)
{
    lisp_fail(lisp, FAULT_JAVA_DOMAIN, "%s is not such a number", fault_show(lisp, text));
}

static Term parse_integer(Lisp *lisp, Args args)
{
    Term number = number_parse_long(lisp, expect_str(lisp, args.at[0]));
    if (number.type == TERM_NIL || (args.variant == 32 && number.integer != (int32_t)number.integer))
        refuse_text(lisp, args.at[0]);
    return number;
}

/* Java needs the binary exponent that C does not. */
static bool is_hex_float(Str text)
{
    text = str_skip(text, str_starts(text, "+") || str_starts(text, "-"));
    return (str_starts(text, "0x") || str_starts(text, "0X")) &&
           (memchr(text.ptr, 'p', text.len) || memchr(text.ptr, 'P', text.len));
}

/* A float is rounded once, from the text, and not by way of a double. */
static Term parse_real(Lisp *lisp, Args args)
{
    Str text = chars_strip(lisp, expect_str(lisp, args.at[0]), SIDE_BOTH, chars_is_control_or_space);
    bool has_suffix = text.len > 1 && text.ptr[text.len - 1] && strchr("fFdD", text.ptr[text.len - 1]) &&
                      (isdigit((uint8_t)text.ptr[text.len - 2]) || text.ptr[text.len - 2] == '.');
    text.len -= has_suffix;
    if (number_parse_double(lisp, text).type == TERM_NIL && !is_hex_float(text))
        refuse_text(lisp, args.at[0]);
    AUTO_BUF Buf terminated = {.budget = lisp->budget};
    char *end = NULL;
    buf_add(&terminated, text);
    buf_add_char(&terminated, '\0');
    double real = args.variant == 32 ? strtof(terminated.ptr, &end) : strtod(terminated.ptr, &end);
    if (end != terminated.ptr + text.len)
        refuse_text(lisp, args.at[0]);
    return term_float(real);
}

static Term parse_boolean(Lisp *lisp, Args args)
{
    return term_bool(args.at[0].type != TERM_NIL && str_is_nocase(expect_str(lisp, args.at[0]), "true"));
}

enum {
    NOT_A_NUMBER,
    ABOVE_ALL,
    BELOW_ALL,
    PI,
    EULER,
    LARGEST_DOUBLE,
    INT_MOST,
    INT_LEAST,
    LONG_MOST,
    LONG_LEAST
};

static Term constant(Lisp *lisp, Args args)
{
    static const double reals[] = {NAN, INFINITY, -INFINITY, M_PI, M_E, DBL_MAX};
    static const int64_t integers[] = {INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    (void)lisp;
    return args.variant < INT_MOST ? term_float(reals[args.variant])
                                   : term_int(integers[args.variant - INT_MOST]);
}

const Builtin java_number_builtins[] = {
    {{"Math/abs", 1, 1, "x", "The absolute value of a long or a double."}, absolute, 0},
    {{"Math/min", 2, 2, "x y", "The lesser of two longs or two doubles. min takes any numbers."},
     extreme,
     -1},
    {{"Math/max", 2, 2, "x y", "The greater of two longs or two doubles. max takes any numbers."},
     extreme,
     1},
    {{"Math/ceil", 1, 1, "x", "Rounded up, as a double."}, of_double, CEIL},
    {{"Math/floor", 1, 1, "x", "Rounded down, as a double."}, of_double, FLOOR},
    {{"Math/sqrt", 1, 1, "x", "The square root."}, of_double, SQRT},
    {{"Math/log", 1, 1, "x", "The natural logarithm."}, of_double, LOG},
    {{"Math/log10", 1, 1, "x", "The logarithm to base 10."}, of_double, LOG10},
    {{"Math/exp", 1, 1, "x", "e to the power x."}, of_double, EXP},
    {{"Math/sin", 1, 1, "x", "The sine, of radians."}, of_double, SIN},
    {{"Math/cos", 1, 1, "x", "The cosine, of radians."}, of_double, COS},
    {{"Math/tan", 1, 1, "x", "The tangent, of radians."}, of_double, TAN},
    {{"Math/pow", 2, 2, "x y", "x to the power y, as a double."}, power, 0},
    {{"Math/round", 1, 1, "x",
      "The long nearest to a double; halves go up. For an integer too, write (round x)."},
     round_half_up,
     0},
    {{"Integer/parseInt", 1, 1, "s", "A 32-bit integer, or an error. parse-long gives nil instead."},
     parse_integer,
     32},
    {{"Long/parseLong", 1, 1, "s", "A 64-bit integer, or an error. parse-long gives nil instead."},
     parse_integer,
     64},
    {{"Float/parseFloat", 1, 1, "s", "A 32-bit float, or an error. parse-double gives nil instead."},
     parse_real,
     32},
    {{"Double/parseDouble", 1, 1, "s", "A double, or an error. parse-double gives nil instead."},
     parse_real,
     64},
    {{"Boolean/parseBoolean", 1, 1, "s", "Whether s is \"true\", in any case."}, parse_boolean, 0},
    {{"Double/NaN", CONSTANT, CONSTANT, "", "##NaN."}, constant, NOT_A_NUMBER},
    {{"Double/POSITIVE_INFINITY", CONSTANT, CONSTANT, "", "##Inf."}, constant, ABOVE_ALL},
    {{"Double/NEGATIVE_INFINITY", CONSTANT, CONSTANT, "", "##-Inf."}, constant, BELOW_ALL},
    {{"Double/MAX_VALUE", CONSTANT, CONSTANT, "", "The greatest finite double."}, constant, LARGEST_DOUBLE},
    {{"Math/PI", CONSTANT, CONSTANT, "", "Pi."}, constant, PI},
    {{"Math/E", CONSTANT, CONSTANT, "", "Euler's number."}, constant, EULER},
    {{"Integer/MAX_VALUE", CONSTANT, CONSTANT, "", "The greatest 32-bit integer."}, constant, INT_MOST},
    {{"Integer/MIN_VALUE", CONSTANT, CONSTANT, "", "The least 32-bit integer."}, constant, INT_LEAST},
    {{"Long/MAX_VALUE", CONSTANT, CONSTANT, "", "The greatest 64-bit integer."}, constant, LONG_MOST},
    {{"Long/MIN_VALUE", CONSTANT, CONSTANT, "", "The least 64-bit integer."}, constant, LONG_LEAST},
    {.run = NULL},
};
