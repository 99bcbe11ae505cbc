/* Truth, equality and order. */
#pragma once

#include "worker/ainl/data/context.h"

/* One bit each, so that `<=` is ORDER_LESS | ORDER_EQUAL. NaN is in no order with anything. */
typedef enum { ORDER_NONE = 0, ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4 } Order;

static inline bool is_truthy(Value value)
{
    switch (value.type) {
    case VALUE_NULL:
        return false;
    case VALUE_BOOL:
        return value.boolean;
    case VALUE_INT:
        return value.integer != 0;
    case VALUE_FLOAT:
        return value.real != 0;
    case VALUE_MAP:
        return value.map->count > 0;
    default:
        return value.len > 0;
    }
}

static inline Order order_of_integers(int64_t a, int64_t b)
{
    return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : ORDER_EQUAL;
}

/* Deep, and blind to the order of keys. */
bool values_equal(Context *context, Value a, Value b);

/* Numbers, strings and lists each have an order among themselves. Any other pair fails. */
Order values_order(Context *context, Value a, Value b);

/* Of two numbers or two strings, which cannot fail. */
Order scalars_order(Value a, Value b, Budget *budget);
