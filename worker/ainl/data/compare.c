/* Comparing values. Runs in the worker, on values of any size, depth and sharing. */
#include "worker/ainl/data/compare.h"

#include "worker/ainl/data/numeric.h"

#include <math.h>

static Order reversed(Order order)
{
    return order == ORDER_LESS ? ORDER_GREATER : order == ORDER_GREATER ? ORDER_LESS : order;
}

static Order order_of_reals(double a, double b)
{
    return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : a == b ? ORDER_EQUAL : ORDER_NONE;
}

/* Exact: beyond 2^53 the integer would be rounded if it were simply converted. */
static Order order_integer_and_real(int64_t integer, double real)
{
    Order rounded = order_of_reals((double)integer, real);
    if (rounded != ORDER_EQUAL)
        return rounded;
    return real >= 0x1p63 ? ORDER_LESS : order_of_integers(integer, (int64_t)real);
}

static Order order_of_digits(Str a, Str b)
{
    bool negative = str_starts(a, "-");
    if (negative != str_starts(b, "-"))
        return negative ? ORDER_LESS : ORDER_GREATER;
    Order size = order_of_integers((int64_t)a.len, (int64_t)b.len);
    if (size == ORDER_EQUAL)
        size = order_of_integers(str_compare(a, b), 0);
    return negative ? reversed(size) : size;
}

static Order order_long_and_number(Str digits, Value number, Budget *budget)
{
    if (number.type == VALUE_LONG_INT)
        return order_of_digits(digits, value_str(number));
    double real = real_of(number);
    if (!isfinite(real))
        return order_of_reals(0, real);
    if (is_integer(number) || fabs(real) < 0x1p63)
        return str_starts(digits, "-") ? ORDER_LESS : ORDER_GREATER;
    AUTO_BUF Buf exact = {.budget = budget};
    buf_printf(&exact, "%.0f", real);
    return order_of_digits(digits, buf_str(&exact));
}

Order scalars_order(Value a, Value b, Budget *budget)
{
    if (is_integer(a) && is_integer(b))
        return order_of_integers(integer_of(a), integer_of(b));
    budget_work(budget, min_size(a.len, b.len) / 16);
    if (a.type == VALUE_STRING)
        return order_of_integers(str_compare(value_str(a), value_str(b)), 0);
    if (a.type == VALUE_LONG_INT)
        return order_long_and_number(value_str(a), b, budget);
    if (b.type == VALUE_LONG_INT || is_integer(b))
        return reversed(scalars_order(b, a, budget));
    return is_integer(a) ? order_integer_and_real(integer_of(a), b.real) : order_of_reals(a.real, b.real);
}

static bool equal_at(Context *context, Value a, Value b, int depth);

/* How many leading items of two lists are equal. */
static size_t shared_prefix(Context *context, Value a, Value b, int depth)
{
    size_t shorter = min_size(a.len, b.len);
    size_t at = a.items == b.items ? shorter : 0;
    while (at < shorter && context_descend(context, depth) &&
           equal_at(context, list_at(a, at), list_at(b, at), depth))
        at++;
    return at;
}

static bool maps_equal(Context *context, Value a, Value b, int depth)
{
    for (size_t i = 0; a.map != b.map && i < map_len(a); i++) {
        Entry entry = map_at(a, i);
        context_work(context, entry.key.len / 16);
        const Value *other = map_find(b, value_str(entry.key));
        if (!other || !context_descend(context, depth) || !equal_at(context, entry.value, *other, depth))
            return false;
    }
    return true;
}

static bool equal_at(Context *context, Value a, Value b, int depth)
{
    if (is_number(a) && is_number(b))
        return scalars_order(a, b, context->heap->budget) == ORDER_EQUAL;
    if (a.type != b.type || a.len != b.len)
        return false;
    if (a.type == VALUE_LIST)
        return shared_prefix(context, a, b, depth + 1) == a.len;
    if (a.type == VALUE_MAP)
        return map_len(a) == map_len(b) && maps_equal(context, a, b, depth + 1);
    return a.type == VALUE_NULL || scalars_order(a, b, context->heap->budget) == ORDER_EQUAL;
}

bool values_equal(Context *context, Value a, Value b)
{
    return equal_at(context, a, b, 0);
}

Order values_order(Context *context, Value a, Value b)
{
    while (a.type == VALUE_LIST && b.type == VALUE_LIST && !context->failed) {
        size_t at = shared_prefix(context, a, b, 1);
        if (at == a.len || at == b.len)
            return order_of_integers(a.len, b.len);
        a = list_at(a, at);
        b = list_at(b, at);
    }
    if ((is_number(a) && is_number(b)) || (a.type == VALUE_STRING && b.type == VALUE_STRING))
        return scalars_order(a, b, context->heap->budget);
    context_fail(context, CAUSE_TYPE, "cannot order %s and %s", value_type_name(a), value_type_name(b));
    return ORDER_NONE;
}
