/* The binary operators. Runs in the worker, on a tenant's values. An integer result is exact or an error. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"

#include <math.h>

static Value fail_on_zero(Context *context)
{
    return context_fail(context, CAUSE_ZERO, "division by zero");
}

static Value power_of_reals(Context *context, double base, double exponent)
{
    if (base == 0 && exponent < 0 && isfinite(exponent))
        return fail_on_zero(context);
    double power = pow(base, exponent);
    if (isfinite(power) || !isfinite(base) || !isfinite(exponent))
        return value_float(power);
    if (isnan(power))
        return context_fail(context, CAUSE_VALUE, "a negative number has no real fractional power");
    return context_fail(context, CAUSE_OVERFLOW, "the power is too large for a float");
}

static Value power_of_integers(Context *context, int64_t base, int64_t exponent)
{
    if (exponent < 0)
        return power_of_reals(context, (double)base, (double)exponent);
    int64_t power = 1;
    for (; exponent; exponent /= 2)
        if ((exponent % 2 && __builtin_mul_overflow(power, base, &power)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return fail_overflow(context);
    return value_int(power);
}

/* The quotient is floored, so the remainder has the divisor's sign. */
static Value divide_integers(Context *context, Operator operation, int64_t a, int64_t b)
{
    if (b == 0)
        return fail_on_zero(context);
    if (operation == OPERATOR_DIV) {
        bool exact = fabs((double)a) < 0x1p53 && fabs((double)b) < 0x1p53;
        return value_float(exact ? (double)a / (double)b : (double)((long double)a / (long double)b));
    }
    if (a == INT64_MIN && b == -1)
        return operation == OPERATOR_MOD ? value_int(0) : fail_overflow(context);
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return value_int(operation == OPERATOR_MOD ? a % b + (rounded_up ? b : 0) : a / b - rounded_up);
}

static Value divide_reals(Context *context, Operator operation, double a, double b)
{
    if (b == 0)
        return fail_on_zero(context);
    if (operation == OPERATOR_DIV)
        return value_float(a / b);
    double left_over = fmod(a, b);
    bool rounded_up = left_over != 0 && (left_over < 0) != (b < 0);
    if (operation == OPERATOR_IDIV)
        return value_int(to_integer(context, value_float(round((a - left_over) / b) - rounded_up)));
    return value_float(copysign(rounded_up ? left_over + b : left_over, b));
}

static inline Value combine_integers(Context *context, Operator operation, int64_t a, int64_t b)
{
    int64_t result = 0;
    switch (operation) {
    case OPERATOR_ADD:
        return __builtin_add_overflow(a, b, &result) ? fail_overflow(context) : value_int(result);
    case OPERATOR_SUB:
        return __builtin_sub_overflow(a, b, &result) ? fail_overflow(context) : value_int(result);
    case OPERATOR_MUL:
        return __builtin_mul_overflow(a, b, &result) ? fail_overflow(context) : value_int(result);
    case OPERATOR_POW:
        return power_of_integers(context, a, b);
    default:
        return divide_integers(context, operation, a, b);
    }
}

static Value combine_reals(Context *context, Operator operation, double a, double b)
{
    switch (operation) {
    case OPERATOR_ADD:
        return value_float(a + b);
    case OPERATOR_SUB:
        return value_float(a - b);
    case OPERATOR_MUL:
        return value_float(a * b);
    case OPERATOR_POW:
        return power_of_reals(context, a, b);
    default:
        return divide_reals(context, operation, a, b);
    }
}

static bool is_sequence(Value value)
{
    return value.type == VALUE_STRING || value.type == VALUE_LIST;
}

/* Two strings, or two lists. */
static Value extend(Context *context, Value sequence, Value more)
{
    if (sequence.type == VALUE_STRING)
        return string_append(context->heap, sequence, value_str(more));
    context_work(context, more.len);
    for (size_t i = 0; i < more.len; i++)
        sequence = list_append(context->heap, sequence, list_at(more, i));
    return sequence;
}

static Value repeat(Context *context, Value sequence, int64_t times)
{
    size_t count = sequence.len ? (size_t)max_i64(times, 0) : 0;
    size_t len = min_size(count, (size_t)UINT32_MAX + 1) * sequence.len;
    Value result =
        sequence.type == VALUE_LIST ? value_list(context->heap, len) : value_text(context->heap, len);
    if (count)
        result = extend(context, result, sequence);
    while (result.len < len) {
        Value part = result;
        part.len = (uint32_t)min_size(result.len, len - result.len);
        result = extend(context, result, part);
    }
    return result;
}

static Value combine(Context *context, Operator operation, Value a, Value b)
{
    static const char *const verbs[] = {"add", "subtract", "multiply", "divide", "divide", "divide", "raise"};
    if (is_integer(a) && is_integer(b))
        return combine_integers(context, operation, integer_of(a), integer_of(b));
    if (is_number(a) && is_number(b))
        return combine_reals(context, operation, to_real(context, a), to_real(context, b));
    if (operation == OPERATOR_ADD && is_sequence(a) && a.type == b.type)
        return extend(context, a, b);
    if (operation == OPERATOR_MUL && is_sequence(a) && is_integer(b))
        return repeat(context, a, integer_of(b));
    if (operation == OPERATOR_MUL && is_integer(a) && is_sequence(b))
        return repeat(context, b, integer_of(a));
    return context_fail(context, CAUSE_TYPE, "cannot %s %s and %s", verbs[operation], value_type_name(a),
                        value_type_name(b));
}

/* Sums and products take any number of arguments. */
static size_t operand_count(Args args)
{
    return args.variant == OPERATOR_ADD || args.variant == OPERATOR_MUL ? max_size(args.count, 2) : 2;
}

Value calculate_as_given(Context *context, Args args)
{
    Operator operation = args.variant;
    bool divides = operation == OPERATOR_DIV || operation == OPERATOR_IDIV;
    if (operation == OPERATOR_IDIV && !is_truthy(arg_or(args, 1, value_int(1))))
        return value_int(0);
    if (args.count == 2 && args.values[0].type == VALUE_INT && args.values[1].type == VALUE_INT)
        return combine_integers(context, operation, args.values[0].integer, args.values[1].integer);
    Value result = arg_or(args, 0, value_int(0));
    for (size_t i = 1; i < operand_count(args); i++)
        result = combine(context, operation, result, arg_or(args, i, value_int(divides)));
    return result;
}

Value calculate_as_numbers(Context *context, Args args)
{
    Value result = to_number(context, args.values[0]);
    for (size_t i = 1; i < operand_count(args); i++)
        result = combine(context, args.variant, result, to_number(context, args.values[i]));
    return result;
}
