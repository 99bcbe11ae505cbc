/* Strings, lists and marking. Runs in the worker and the broker, on sizes that a tenant chooses. */
#include "lib/value.h"

const char *value_type_name(Value value)
{
    static const char *const names[] = {
        [VALUE_NULL] = "null",    [VALUE_BOOL] = "bool",     [VALUE_INT] = "int",   [VALUE_FLOAT] = "float",
        [VALUE_LONG_INT] = "int", [VALUE_STRING] = "string", [VALUE_LIST] = "list", [VALUE_MAP] = "dict",
    };
    return names[value.type];
}

/* Lengths are 32-bit. Asking for more is refused as any other impossible size is. */
static size_t store_size(size_t header, size_t capacity, size_t item_size)
{
    return capacity > UINT32_MAX ? SIZE_MAX : header + capacity * item_size;
}

static Value string_with_room(Heap *heap, Str bytes, size_t capacity)
{
    Text *text = heap_alloc(heap, OBJECT_TEXT, store_size(sizeof *text, capacity, 1));
    if (!text)
        return value_null();
    text->used = (uint32_t)bytes.len;
    text->capacity = (uint32_t)capacity;
    memcpy(text->bytes, bytes.ptr, bytes.len);
    budget_work(heap->budget, bytes.len / 16);
    return (Value){.type = VALUE_STRING, .len = text->used, .text = text};
}

Value value_string(Heap *heap, Str bytes)
{
    return bytes.len ? string_with_room(heap, bytes, bytes.len) : (Value){.type = VALUE_STRING};
}

Value value_text(Heap *heap, size_t capacity)
{
    return string_with_room(heap, STR(""), capacity);
}

Value string_append(Heap *heap, Value string, Str more)
{
    if (string.type != VALUE_STRING || more.len == 0)
        return string;
    if (!string.text)
        return value_string(heap, more);
    size_t len = string.len + more.len;
    if (string.text->used != string.len || len > string.text->capacity)
        string = string_with_room(heap, value_str(string), len + string.len / 2);
    if (string.type != VALUE_STRING)
        return string;
    memcpy(string.text->bytes + string.len, more.ptr, more.len);
    budget_work(heap->budget, more.len / 16);
    string.len = string.text->used = (uint32_t)len;
    return string;
}

static Value list_with_room(Heap *heap, const Value *values, size_t count, size_t capacity)
{
    if (capacity == 0)
        return (Value){.type = VALUE_LIST};
    Items *items = heap_alloc(heap, OBJECT_ITEMS, store_size(sizeof *items, capacity, sizeof(Value)));
    if (!items)
        return value_null();
    items->scratch_len = 0;
    items->used = (uint32_t)count;
    items->capacity = (uint32_t)capacity;
    if (values)
        memcpy(items->values, values, count * sizeof(Value));
    budget_work(heap->budget, count);
    return (Value){.type = VALUE_LIST, .len = items->used, .items = items};
}

Value value_list(Heap *heap, size_t capacity)
{
    return list_with_room(heap, NULL, 0, capacity);
}

Value list_of(Heap *heap, const Value *values, size_t count)
{
    return list_with_room(heap, values, count, count);
}

Value list_append(Heap *heap, Value list, Value item)
{
    if (list.type != VALUE_LIST)
        return list;
    size_t len = list.len;
    if (!list.items || list.items->used != len || list.items->capacity == len)
        list = list_with_room(heap, len ? list.items->values : NULL, len, len + len / 2 + 2);
    if (list.type != VALUE_LIST)
        return list;
    list.items->values[list.len++] = item;
    list.items->used = list.len;
    return list;
}

/* Marks one object. A container joins `pending`, a list threaded through the containers themselves. */
static void mark_one(Value value, Object **pending)
{
    if ((value.type == VALUE_STRING || value.type == VALUE_LONG_INT) && value.text) {
        value.text->object.marked = true;
    } else if (value.type == VALUE_LIST && value.items && !value.items->object.marked) {
        value.items->object.marked = true;
        value.items->next_to_mark = *pending;
        *pending = &value.items->object;
    } else if (value.type == VALUE_MAP && !value.map->object.marked) {
        value.map->object.marked = true;
        value.map->next_to_mark = *pending;
        *pending = &value.map->object;
    }
}

static void mark_items(const Items *items, Object **pending)
{
    *pending = items->next_to_mark;
    for (size_t i = 0; i < items->used; i++)
        mark_one(items->values[i], pending);
}

static void mark_entries(const Map *map, Object **pending)
{
    *pending = map->next_to_mark;
    if (!map->table)
        return;
    map->table->object.marked = true;
    for (size_t i = 0; i < map->count; i++) {
        mark_one(map->table->entries[i].key, pending);
        mark_one(map->table->entries[i].value, pending);
    }
}

void value_mark(Value root)
{
    Object *pending = NULL;
    mark_one(root, &pending);
    while (pending) {
        if (pending->kind == OBJECT_ITEMS)
            mark_items((Items *)pending, &pending);
        else
            mark_entries((Map *)pending, &pending);
    }
}
