/*
 * Workflow data: JSON's types, as AINL sees them. A zeroed Value is null.
 *
 * Strings and lists never change. A value is a length and a store, and several values may be prefixes of one
 * store; appending to the longest of them fills spare room in place. That makes a loop of appends linear
 * while every older value stays what it was. Maps do change, are shared by reference, and keep their
 * insertion order.
 *
 * Strings are UTF-8, except that a lone surrogate from a JSON escape is kept in its three-byte form.
 * If the heap's budget refuses (never in a worker: see budget.h), a constructor gives null. The readers
 * below treat a value of the wrong type as empty, so the caller checks the budget once, at the end.
 */
#pragma once

#include "lib/heap.h"
#include "lib/str.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_LONG_INT, /* An integer beyond 64 bits, kept as its digits. */
    VALUE_STRING,
    VALUE_LIST,
    VALUE_MAP,
} ValueType;

typedef struct Value {
    ValueType type;
    uint32_t len; /* Bytes of a string or long integer; items of a list. */
    union {
        bool boolean;
        int64_t integer;
        double real;
        struct Text *text;   /* May be NULL when len is 0. */
        struct Items *items; /* May be NULL when len is 0. */
        struct Map *map;
    };
} Value;

typedef struct Text {
    Object object;
    uint32_t used, capacity;
    char bytes[];
} Text;

typedef struct Items {
    Object object;
    Object *next_to_mark;
    uint32_t used, capacity;
    uint32_t scratch_len; /* Zero when allocated; how many of the values `object.scratch` speaks for. */
    Value values[];
} Items;

typedef struct {
    Value key; /* A string. */
    Value value;
} Entry;

typedef struct Map {
    Object object;
    Object *next_to_mark;
    uint32_t count, capacity;
    struct MapTable *table;
} Map;

typedef struct MapTable {
    Object object;
    Entry entries[]; /* `capacity` of them. A large map's hash index follows. */
} MapTable;

enum { OBJECT_TEXT, OBJECT_ITEMS, OBJECT_MAP, OBJECT_MAP_TABLE };

static inline Value value_null(void)
{
    return (Value){.type = VALUE_NULL};
}

static inline Value value_bool(bool boolean)
{
    return (Value){.type = VALUE_BOOL, .boolean = boolean};
}

static inline Value value_int(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

static inline Value value_float(double real)
{
    return (Value){.type = VALUE_FLOAT, .real = real};
}

/* "null", "bool", "int", "float", "string", "list" or "dict". */
const char *value_type_name(Value value);

/* Marks `root` and all that it reaches as live, for the next heap_sweep. Uses no recursion. */
void value_mark(Value root);

/* Strings. */

Value value_string(Heap *heap, Str bytes);
Value value_text(Heap *heap, size_t capacity); /* Empty, with room for `capacity` bytes of appends. */
Value string_append(Heap *heap, Value string, Str more);

/* The bytes of a string, or the digits of a long integer. */
static inline Str value_str(Value value)
{
    bool has_text = (value.type == VALUE_STRING || value.type == VALUE_LONG_INT) && value.len;
    return has_text ? (Str){value.text->bytes, value.len} : STR("");
}

/* Lists. */

Value value_list(Heap *heap, size_t capacity); /* Empty, with room for `capacity` appends. */
Value list_of(Heap *heap, const Value *values, size_t count);
MUST_USE Value list_append(Heap *heap, Value list, Value item);

static inline size_t list_len(Value list)
{
    return list.type == VALUE_LIST ? list.len : 0;
}

/* Null beyond the end. */
static inline Value list_at(Value list, size_t index)
{
    return index < list_len(list) ? list.items->values[index] : value_null();
}

static inline bool list_has_text(Value list, Str text)
{
    for (size_t i = 0; i < list_len(list); i++)
        if (str_equal(value_str(list_at(list, i)), text))
            return true;
    return false;
}

/* Maps. */

Value value_map(Heap *heap, size_t capacity);

/* `key` is a string. A key that is already there keeps its position. */
void map_set(Heap *heap, Value map, Value key, Value value);
void map_set_c(Heap *heap, Value map, const char *key, Value value);

/* Where the key's value is kept until the map next grows, or NULL. */
Value *map_find(Value map, Str key);

/* Null if absent. */
static inline Value map_get(Value map, Str key)
{
    const Value *found = map_find(map, key);
    return found ? *found : value_null();
}

static inline size_t map_len(Value map)
{
    return map.type == VALUE_MAP ? map.map->count : 0;
}

/* `index` is below map_len. */
static inline Entry map_at(Value map, size_t index)
{
    return map.map->table->entries[index];
}

/* A SortOrder (sort.h) of Entry, by key. */
int entry_order(const void *a, const void *b, Budget *budget);
