/* Reading numbers out of words and values. */
#pragma once

#include "worker/ainl/data/context.h"

static inline bool is_integer(Value value)
{
    return value.type == VALUE_INT || value.type == VALUE_BOOL;
}

/* Bools count, as 0 and 1. */
static inline bool is_number(Value value)
{
    return value.type >= VALUE_BOOL && value.type <= VALUE_LONG_INT;
}

/* Of a value that is_integer. */
static inline int64_t integer_of(Value value)
{
    return value.type == VALUE_INT ? value.integer : value.boolean;
}

/* Of a bool, an int or a float. */
static inline double real_of(Value value)
{
    return value.type == VALUE_FLOAT ? value.real : (double)integer_of(value);
}

/* What a bare word means while no variable has its name: a bool, null, a number, or else `word` itself. */
Value word_value(Heap *heap, Value word);

/* A number as it is, or the one that a string spells. Null for anything else. */
Value number_in(Heap *heap, Value value);

/* These fail where number_in gives null. */
Value to_number(Context *context, Value value);
double to_real(Context *context, Value value);
int64_t to_integer(Context *context, Value value); /* Truncates toward zero. */

Value fail_overflow(Context *context);
