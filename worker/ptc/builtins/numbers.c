/* Arithmetic, bits and comparison. Runs in the worker, on a tenant's numbers. */
#include "worker/ptc/builtins/numbers.h"

#include "lib/utf8.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/big.h"
#include "worker/ptc/data/order.h"

#include <math.h>

static Term expect_number(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, IS_NUMBER, "a number");
}

static Term negate(Lisp *lisp, Term number)
{
    return number.type == TERM_FLOAT ? term_float(-number.real)
                                     : arithmetic_combine(lisp, OPERATION_SUBTRACT, term_int(0), number);
}

static Term combine(Lisp *lisp, Args args)
{
    Operation operation = (Operation)args.variant;
    if (args.count == 0)
        return term_int(operation == OPERATION_MULTIPLY);
    if (args.count == 1 && operation == OPERATION_DIVIDE)
        return arithmetic_combine(lisp, operation, term_int(1), args.at[0]);
    if (args.count == 1)
        return (operation == OPERATION_SUBTRACT ? negate : expect_number)(lisp, args.at[0]);
    Term result = arithmetic_combine(lisp, operation, args.at[0], args.at[1]);
    for (size_t i = 2; i < args.count; i++) {
        args.at[0] = result;
        lisp_tidy(lisp);
        result = arithmetic_combine(lisp, operation, result, args.at[i]);
    }
    return result;
}

static Term step(Lisp *lisp, Args args)
{
    return arithmetic_combine(lisp, OPERATION_ADD, args.at[0], term_int(args.variant));
}

static Term absolute(Lisp *lisp, Args args)
{
    Term number = args.at[0];
    if (number.type == TERM_FLOAT)
        return term_float(fabs(number.real));
    return arithmetic_order(lisp, number, term_int(0)) < 0 ? negate(lisp, number) : number;
}

/* The variant is the order that wins. So does NaN. */
static Term extreme(Lisp *lisp, Args args)
{
    Term best = expect_number(lisp, args.at[0]);
    for (size_t i = 1; i < args.count; i++) {
        int order = arithmetic_order(lisp, args.at[i], best);
        best = order == UNORDERED ? term_float(NAN) : order == args.variant ? args.at[i] : best;
    }
    return best;
}

enum { TO_FLOOR, TO_CEILING, TO_NEAREST, TO_ZERO };

static Term round_off(Lisp *lisp, Args args)
{
    static double (*const roundings[])(double) = {floor, ceil, round, trunc};
    Term number = expect_number(lisp, args.at[0]);
    return number.type == TERM_FLOAT && isfinite(number.real)
               ? big_from_float(lisp, roundings[args.variant](number.real))
               : number;
}

/* The variant is the number of bits. A character gives its code point. */
static Term to_integer(Lisp *lisp, Args args)
{
    Term given = args.at[0];
    Str text = given.type == TERM_STRING ? term_str(given) : STR("");
    if (text.len && utf8_prefix(text, 1).len == text.len)
        return term_int(utf8_take(&text));
    if (expect_number(lisp, given).type == TERM_FLOAT && !isinf(given.real))
        given = isnan(given.real) ? term_int(0) : big_from_float(lisp, given.real);
    if (given.type != TERM_INT || (args.variant == 32 && given.integer != (int32_t)given.integer))
        lisp_fail_hinting(lisp, FAULT_ARITHMETIC, "trunc gives an integer of any size",
                          "%s does not fit %d bits", fault_show(lisp, args.at[0]), args.variant);
    return given;
}

static Term to_float(Lisp *lisp, Args args)
{
    return term_float(arithmetic_float(lisp, args.at[0]));
}

static Term square_root(Lisp *lisp, Args args)
{
    return term_float(sqrt(arithmetic_float(lisp, args.at[0])));
}

double number_power(double base, double exponent)
{
    return isnan(exponent) || (fabs(base) == 1 && isinf(exponent)) ? NAN : pow(base, exponent);
}

static Term power(Lisp *lisp, Args args)
{
    double base = arithmetic_float(lisp, args.at[0]);
    double exponent = arithmetic_float(lisp, args.at[1]);
    double result = number_power(base, exponent);
    return isfinite(base) && isfinite(exponent) && base != 0 ? arithmetic_finite(lisp, result)
                                                             : term_float(result);
}

static Term invert(Lisp *lisp, Term integer)
{
    return arithmetic_combine(lisp, OPERATION_XOR, integer, term_int(-1));
}

static Term bit_not(Lisp *lisp, Args args)
{
    return invert(lisp, args.at[0]);
}

static Term bit_and_not(Lisp *lisp, Args args)
{
    for (size_t i = 1; i < args.count; i++)
        args.at[i] = invert(lisp, args.at[i]);
    return combine(lisp, args);
}

static int64_t bit_position(Lisp *lisp, Term position)
{
    if (position.type != TERM_INT || position.integer < 0)
        lisp_expected(lisp, "a number of bits, zero or more", position);
    return position.integer;
}

static Term bit_shift(Lisp *lisp, Args args)
{
    return big_shift(lisp, expect_type(lisp, args.at[0], IS_INTEGER, "an integer"),
                     args.variant * bit_position(lisp, args.at[1]));
}

/* OPERATION_AND clears the bit. */
static Term bit_change(Lisp *lisp, Args args)
{
    Term mask = big_shift(lisp, term_int(1), bit_position(lisp, args.at[1]));
    return arithmetic_combine(lisp, (Operation)args.variant, args.at[0],
                              args.variant == OPERATION_AND ? invert(lisp, mask) : mask);
}

static Term bit_test(Lisp *lisp, Args args)
{
    return term_bool(arithmetic_combine(lisp, OPERATION_AND, bit_shift(lisp, args), term_int(1)).integer);
}

/* Sets of the results of arithmetic_order. */
enum { LESS = 1, SAME = 2, MORE = 4 };

static Term in_order(Lisp *lisp, Args args)
{
    for (size_t i = 1; i < args.count; i++)
        if (!(args.variant >> (1 + arithmetic_order(lisp, args.at[i - 1], args.at[i])) & 1))
            return term_bool(false);
    return term_bool(true);
}

/* The variant is the answer if they are. */
static Term all_equal(Lisp *lisp, Args args)
{
    for (size_t i = 1; i < args.count; i++)
        if (!order_equal(lisp, args.at[i - 1], args.at[i]))
            return term_bool(!args.variant);
    return term_bool(args.variant);
}

static Term compare(Lisp *lisp, Args args)
{
    return term_int(order_naturally(lisp, args.at[0], args.at[1]));
}

const Builtin number_builtins[] = {
    {{"+", 0, MANY, "x...", "The sum. Integers grow as needed."}, combine, OPERATION_ADD},
    {{"-", 1, MANY, "x|x y...", "The negation, or the difference."}, combine, OPERATION_SUBTRACT},
    {{"*", 0, MANY, "x...", "The product."}, combine, OPERATION_MULTIPLY},
    {{"/", 1, MANY, "x|x y...", "The quotient, always a float. quot divides integers."},
     combine,
     OPERATION_DIVIDE},
    {{"+'", 0, MANY, "x...", "As +."}, combine, OPERATION_ADD},
    {{"-'", 1, MANY, "x|x y...", "As -."}, combine, OPERATION_SUBTRACT},
    {{"*'", 0, MANY, "x...", "As *."}, combine, OPERATION_MULTIPLY},
    {{"quot", 2, 2, "x y", "The quotient, rounded towards zero."}, combine, OPERATION_QUOT},
    {{"rem", 2, 2, "x y", "The remainder, with the sign of x."}, combine, OPERATION_REM},
    {{"mod", 2, 2, "x y", "The modulus, with the sign of y."}, combine, OPERATION_MOD},
    {{"inc", 1, 1, "x", "One more."}, step, 1},
    {{"dec", 1, 1, "x", "One less."}, step, -1},
    {{"inc'", 1, 1, "x", "As inc."}, step, 1},
    {{"dec'", 1, 1, "x", "As dec."}, step, -1},
    {{"abs", 1, 1, "x", "The absolute value."}, absolute, 0},
    {{"min", 1, MANY, "x...", "The least number. For a collection, (apply min xs)."}, extreme, -1},
    {{"max", 1, MANY, "x...", "The greatest number. For a collection, (apply max xs)."}, extreme, 1},
    {{"floor", 1, 1, "x", "The integer at or below x."}, round_off, TO_FLOOR},
    {{"ceil", 1, 1, "x", "The integer at or above x."}, round_off, TO_CEILING},
    {{"round", 1, 1, "x", "The nearest integer; halves go away from zero."}, round_off, TO_NEAREST},
    {{"trunc", 1, 1, "x", "The integer part."}, round_off, TO_ZERO},
    {{"int", 1, 1, "x", "A 32-bit integer, or a character's code. parse-long reads text."}, to_integer, 32},
    {{"long", 1, 1, "x", "A 64-bit integer, or a character's code. parse-long reads text."}, to_integer, 64},
    {{"float", 1, 1, "x", "The number as a float. parse-double reads text."}, to_float, 0},
    {{"double", 1, 1, "x", "The number as a float. parse-double reads text."}, to_float, 0},
    {{"sqrt", 1, 1, "x", "The square root."}, square_root, 0},
    {{"pow", 2, 2, "x y", "x to the power y, as a float."}, power, 0},
    {{"bit-and", 2, MANY, "x y...", "Bitwise and."}, combine, OPERATION_AND},
    {{"bit-or", 2, MANY, "x y...", "Bitwise or."}, combine, OPERATION_OR},
    {{"bit-xor", 2, MANY, "x y...", "Bitwise exclusive or."}, combine, OPERATION_XOR},
    {{"bit-not", 1, 1, "x", "Bitwise complement."}, bit_not, 0},
    {{"bit-and-not", 2, MANY, "x y...", "x without the bits of the others."}, bit_and_not, OPERATION_AND},
    {{"bit-shift-left", 2, 2, "x n", "x times 2 to the n."}, bit_shift, 1},
    {{"bit-shift-right", 2, 2, "x n", "x divided by 2 to the n, rounded down."}, bit_shift, -1},
    {{"bit-set", 2, 2, "x n", "x with bit n set."}, bit_change, OPERATION_OR},
    {{"bit-clear", 2, 2, "x n", "x with bit n cleared."}, bit_change, OPERATION_AND},
    {{"bit-flip", 2, 2, "x n", "x with bit n flipped."}, bit_change, OPERATION_XOR},
    {{"bit-test", 2, 2, "x n", "Whether bit n is set."}, bit_test, -1},
    {{"=", 1, MANY, "x y...", "Whether all are equal. 1 equals 1.0; a keyword never equals a string."},
     all_equal,
     true},
    {{"==", 1, MANY, "x y...", "As =."}, all_equal, true},
    {{"not=", 1, MANY, "x y...", "Whether any differ."}, all_equal, false},
    {{"<", 1, MANY, "x y...", "Whether the numbers rise. compare orders strings and dates."}, in_order, LESS},
    {{"<=", 1, MANY, "x y...", "Whether the numbers never fall. compare orders strings and dates."},
     in_order,
     LESS | SAME},
    {{">", 1, MANY, "x y...", "Whether the numbers fall. compare orders strings and dates."}, in_order, MORE},
    {{">=", 1, MANY, "x y...", "Whether the numbers never rise. compare orders strings and dates."},
     in_order,
     MORE | SAME},
    {{"compare", 2, 2, "x y", "-1, 0 or 1, for two values of one type. nil comes first."}, compare, 0},
    {.run = NULL},
};
