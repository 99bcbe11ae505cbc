/* The numeric tower: 64 bits where they do, GMP where they do not, floats if either operand is one. */
#include "worker/ptc/data/big.h"

#include <math.h>

Term arithmetic_finite(Lisp *lisp, double result)
{
    if (isinf(result))
        lisp_fail_hinting(lisp, FAULT_ARITHMETIC, "floats end near 1.8e308; integers go further",
                          "the result is too large for a float");
    return term_float(result);
}

double arithmetic_float(Lisp *lisp, Term number)
{
    if (number.type == TERM_FLOAT)
        return number.real;
    if (number.type == TERM_INT)
        return (double)number.integer;
    if (number.type != TERM_BIG)
        lisp_expected(lisp, "a number", number);
    return arithmetic_finite(lisp, big_to_float(lisp, number)).real;
}

int64_t arithmetic_saturate(double real)
{
    return isnan(real) ? 0 : real >= 0x1p63 ? INT64_MAX : real < -0x1p63 ? INT64_MIN : (int64_t)real;
}

static bool divide_small(Operation operation, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0 || b == -1)
        return false;
    *result = operation == OPERATION_QUOT ? a / b : a % b;
    if (operation == OPERATION_MOD && *result && (*result < 0) != (b < 0))
        *result += b;
    return true;
}

/* False if the answer needs more than 64-bit integers. */
static bool combine_small(Operation operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case OPERATION_ADD:
        return !__builtin_add_overflow(a, b, result);
    case OPERATION_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case OPERATION_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case OPERATION_DIVIDE:
        return false;
    case OPERATION_AND:
    case OPERATION_OR:
    case OPERATION_XOR:
        *result = operation == OPERATION_AND ? a & b : operation == OPERATION_OR ? a | b : a ^ b;
        return true;
    default:
        return divide_small(operation, a, b, result);
    }
}

static double combine_floats(Operation operation, double a, double b)
{
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUBTRACT:
        return a - b;
    case OPERATION_MULTIPLY:
        return a * b;
    case OPERATION_DIVIDE:
        return a / b;
    case OPERATION_QUOT:
        return trunc(a / b);
    default: {
        double rest = fmod(a, b);
        return operation == OPERATION_MOD && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    }
}

static Term combine_large(Lisp *lisp, Operation operation, Term a, Term b)
{
    bool integers = term_is(a, IS_INTEGER) && term_is(b, IS_INTEGER);
    bool divides = operation >= OPERATION_DIVIDE && operation <= OPERATION_MOD;
    if (operation >= OPERATION_AND && !integers)
        lisp_expected(lisp, "an integer", term_is(a, IS_INTEGER) ? b : a);
    if (divides && term_is(a, IS_NUMBER) && b.type == TERM_INT && b.integer == 0)
        lisp_fail(lisp, FAULT_ARITHMETIC, "division by zero");
    if (integers && operation != OPERATION_DIVIDE)
        return big_combine(lisp, operation, a, b);
    double x = arithmetic_float(lisp, a);
    double y = arithmetic_float(lisp, b);
    double result = combine_floats(operation, x, y);
    return isfinite(x) && isfinite(y) && y != 0 ? arithmetic_finite(lisp, result) : term_float(result);
}

Term arithmetic_combine(Lisp *lisp, Operation operation, Term a, Term b)
{
    int64_t result = 0;
    if (a.type == TERM_INT && b.type == TERM_INT && combine_small(operation, a.integer, b.integer, &result))
        return term_int(result);
    return combine_large(lisp, operation, a, b);
}

/* Whether a float holds the number exactly. */
static bool fits_float(Term number)
{
    const int64_t exact = INT64_C(1) << 53;
    return number.type == TERM_FLOAT ||
           (number.type == TERM_INT && number.integer >= -exact && number.integer <= exact);
}

int arithmetic_order(Lisp *lisp, Term a, Term b)
{
    if (a.type == TERM_INT && b.type == TERM_INT)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (!term_is(a, IS_NUMBER) || !term_is(b, IS_NUMBER))
        lisp_expected(lisp, "a number", term_is(a, IS_NUMBER) ? b : a);
    if ((a.type == TERM_FLOAT && isnan(a.real)) || (b.type == TERM_FLOAT && isnan(b.real)))
        return UNORDERED;
    if (!fits_float(a) || !fits_float(b))
        return a.type == TERM_FLOAT ? -big_order(lisp, b, a) : big_order(lisp, a, b);
    double x = arithmetic_float(lisp, a);
    double y = arithmetic_float(lisp, b);
    return (x > y) - (x < y);
}
