/* Shorthand for the JSON objects that go to the service and come back. One that is absent reads as null. */
#pragma once

#include "lib/value.h"

#include <math.h>

static inline Value field(Value map, const char *key)
{
    return map_get(map, str_from(key));
}

static inline Str field_text(Value map, const char *key)
{
    return value_str(field(map, key));
}

static inline bool is_true(Value value)
{
    return value.type == VALUE_BOOL && value.boolean;
}

static inline bool field_is_true(Value map, const char *key)
{
    return is_true(field(map, key));
}

/* Zero unless it is an integer or a float. */
static inline double number_of(Value value)
{
    return value.type == VALUE_INT ? (double)value.integer : value.type == VALUE_FLOAT ? value.real : 0;
}

/* Zero unless it is a positive whole number, which a tool that rewrote the JSON may have spelt `2.0`. */
static inline size_t field_count(Value map, const char *key)
{
    Value value = field(map, key);
    if (value.type == VALUE_FLOAT && value.real > 0 && value.real < 0x1p53 && value.real == floor(value.real))
        return (size_t)value.real;
    return value.type == VALUE_INT && value.integer > 0 ? (size_t)value.integer : 0;
}

/* Leaves the field out if `text` is NULL. */
static inline void field_set_text(Heap *heap, Value map, const char *key, const char *text)
{
    if (text)
        map_set_c(heap, map, key, value_string(heap, str_from(text)));
}

static inline void field_set_count(Heap *heap, Value map, const char *key, size_t count)
{
    map_set_c(heap, map, key, value_int((int64_t)count));
}

/* The object under `key`, which is made if need be. */
static inline Value field_object(Heap *heap, Value map, const char *key)
{
    if (field(map, key).type != VALUE_MAP)
        map_set_c(heap, map, key, value_map(heap, 0));
    return field(map, key);
}

/* Appends to the list under `key`, which is made if need be. */
static inline void field_append(Heap *heap, Value map, const char *key, Str text)
{
    Value list = field(map, key).type == VALUE_LIST ? field(map, key) : value_list(heap, 1);
    map_set_c(heap, map, key, list_append(heap, list, value_string(heap, text)));
}

/* Leaves the field out if `from` has none. */
static inline void field_copy(Heap *heap, Value to, Value from, const char *key)
{
    const Value *found = map_find(from, str_from(key));
    if (found)
        map_set_c(heap, to, key, *found);
}

static inline void field_copy_all(Heap *heap, Value to, Value from)
{
    for (size_t i = 0; i < map_len(from); i++)
        map_set(heap, to, map_at(from, i).key, map_at(from, i).value);
}

/* As a list. */
static inline Value field_keys(Heap *heap, Value map)
{
    Value keys = value_list(heap, map_len(map));
    for (size_t i = 0; i < map_len(map); i++)
        keys = list_append(heap, keys, map_at(map, i).key);
    return keys;
}
