/* Rounding, bounding and converting numbers. Runs in the worker, on a tenant's values. */
#include "lib/number.h"
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* No double has a digit that matters further right than this. */
enum { DECIMALS_MAX = 324 };

Value number_abs(Context *context, Args args)
{
    Value number = to_number(context, args.values[0]);
    if (number.type == VALUE_FLOAT)
        return value_float(fabs(number.real));
    int64_t integer = to_integer(context, number);
    return integer == INT64_MIN ? fail_overflow(context) : value_int(llabs(integer));
}

Value number_whole(Context *context, Args args)
{
    Value number = to_number(context, args.values[0]);
    if (number.type == VALUE_FLOAT)
        number.real = args.variant == ORDER_LESS ? floor(number.real) : ceil(number.real);
    return value_int(to_integer(context, number));
}

/* printf and remainder both round the exact binary value, halves to even. */
static Value round_real(Context *context, double real, int64_t decimals)
{
    if (!isfinite(real) || decimals > DECIMALS_MAX)
        return value_float(real);
    if (decimals < -DBL_MAX_10_EXP)
        return value_float(copysign(0, real));
    if (decimals > 0) {
        char text[DBL_MAX_10_EXP + DECIMALS_MAX + 8];
        snprintf(text, sizeof text, "%.*f", (int)decimals, real);
        return value_float(strtod(text, NULL));
    }
    double rounded = copysign(real - remainder(real, pow(10, (double)-decimals)), real);
    if (!isfinite(rounded))
        return context_fail(context, CAUSE_OVERFLOW, "the rounded value is too large for a float");
    return value_float(rounded);
}

static Value round_integer(Context *context, int64_t integer, int64_t decimals)
{
    uint64_t unit = 1;
    for (; decimals < 0; decimals++)
        if (__builtin_mul_overflow(unit, 10, &unit))
            return value_int(0);
    uint64_t size = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    uint64_t units = size / unit;
    uint64_t below = size % unit;
    units += below > unit - below || (below == unit - below && units % 2);
    int64_t rounded = 0;
    if (__builtin_mul_overflow(units * unit, integer < 0 ? -1 : 1, &rounded))
        return fail_overflow(context);
    return value_int(rounded);
}

Value number_round(Context *context, Args args)
{
    Value number = to_number(context, args.values[0]);
    int64_t decimals = to_integer(context, arg_or(args, 1, value_int(0)));
    if (number.type == VALUE_FLOAT)
        return round_real(context, number.real, decimals);
    return round_integer(context, to_integer(context, number), decimals);
}

Value number_extreme(Context *context, Args args)
{
    Value best = arg_or(args, 0, value_int(0));
    for (size_t i = 1; i < args.count; i++)
        if (values_order(context, args.values[i], best) == args.variant)
            best = args.values[i];
    return best;
}

Value number_clamp(Context *context, Args args)
{
    double real = to_real(context, arg_or(args, 0, value_int(0)));
    Value low = args.count > 1 ? value_float(to_real(context, args.values[1])) : value_int(0);
    double high = to_real(context, arg_or(args, 2, value_float(real)));
    double capped = real < high ? real : high;
    return capped > real_of(low) ? value_float(capped) : low;
}

Value number_int(Context *context, Args args)
{
    return value_int(arg(args, 0).type == VALUE_NULL ? 0 : to_integer(context, args.values[0]));
}

Value number_float(Context *context, Args args)
{
    Value number = arg(args, 0).type == VALUE_NULL ? value_int(0) : to_number(context, args.values[0]);
    context_work(context, number.len / 16);
    if (number.type == VALUE_LONG_INT) /* Here alone, rounding is what was asked for. */
        return value_float(number_read_float(value_str(number), context->heap->budget));
    return value_float(real_of(number));
}
