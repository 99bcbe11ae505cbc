/*
 * Reading and writing through paths. Runs in the worker, on a tenant's values.
 *
 * A put is the only way to change a value, so refusing cycles here keeps all values finite. Searching the
 * whole of the new value each time would make a loop that stores a growing list quadratic. Instead each
 * container has a level, in its scratch word, and the promise that no map it reaches has a lower one. A put
 * raises the new value above its target. Anything already above the target cannot reach it and is skipped,
 * and if the search has to raise the target itself, it has found a cycle.
 */
#include "worker/ainl/data/path.h"

/* Removes the next part of `*path` and returns it. Empty at the end. */
static Str path_next(Str *path)
{
    Str part = STR("");
    while (path->len && part.len == 0)
        part = str_cut(path, '.');
    return part;
}

static Value child_of(Value parent, Str part)
{
    int64_t index = 0;
    if (parent.type != VALUE_LIST)
        return map_get(parent, part);
    return part.ptr[0] != '-' && str_to_int(part, &index) ? list_at(parent, (size_t)index) : value_null();
}

Value path_get(Context *context, Value root, Str path)
{
    context_work(context, path.len / 16);
    for (Str part = path_next(&path); part.len && root.type != VALUE_NULL; part = path_next(&path))
        root = child_of(root, part);
    return root;
}

typedef struct {
    Value container;
    uint32_t level;
} Raise;

static void schedule(Buf *pending, Value value, uint32_t level)
{
    budget_work(pending->budget, 1);
    if (value.type == VALUE_MAP || list_len(value))
        buf_add_bytes(pending, &(Raise){value, level}, sizeof(Raise));
}

static void raise_map(Buf *pending, Value map, uint32_t level)
{
    if (map.map->object.scratch >= level)
        return;
    map.map->object.scratch = level;
    for (size_t i = 0; i < map_len(map); i++)
        schedule(pending, map_at(map, i).value, level);
}

/* Lists share stores, so a store's level speaks only for its first `scratch_len` items. */
static void raise_list(Buf *pending, Value list, uint32_t level)
{
    Items *items = list.items;
    if (items->object.scratch < level) {
        items->object.scratch = level;
        items->scratch_len = 0;
    }
    for (; items->scratch_len < list.len; items->scratch_len++)
        schedule(pending, items->values[items->scratch_len], items->object.scratch);
}

/* The search runs to its end even after a cycle is found, so that every promise it made is kept. */
static bool reaches(const Context *context, Value value, const Map *target)
{
    uint32_t target_level = target->object.scratch;
    AUTO_BUF Buf pending = context_buf(context);
    schedule(&pending, value, target_level + 1);
    while (pending.len) {
        pending.len -= sizeof(Raise);
        Raise next = *(const Raise *)(pending.ptr + pending.len);
        if (next.container.type == VALUE_MAP)
            raise_map(&pending, next.container, next.level);
        else
            raise_list(&pending, next.container, next.level);
    }
    return target->object.scratch != target_level;
}

/* New maps that lead along `path` to `value`. */
static Value wrap(Context *context, Str path, Value value)
{
    Value outermost = value;
    Value *hole = &outermost;
    for (Str part = path_next(&path); part.len; part = path_next(&path)) {
        *hole = value_map(context->heap, 1);
        map_set(context->heap, *hole, value_string(context->heap, part), value);
        hole = map_find(*hole, part);
    }
    return outermost;
}

Value path_put(Context *context, Value root, Value path, Value value)
{
    context_work(context, path.len / 16);
    Str rest = value_str(path);
    Str key = path_next(&rest);
    if (key.len == 0 || root.type != VALUE_MAP)
        return wrap(context, value_str(path), value);
    Value target = root;
    for (Str after = rest, part = path_next(&after); part.len; part = path_next(&after)) {
        Value child = map_get(target, key);
        if (child.type != VALUE_MAP)
            break;
        target = child;
        key = part;
        rest = after;
    }
    value = wrap(context, rest, value);
    if (reaches(context, value, target.map))
        return context_fail(context, CAUSE_VALUE, "put would make a dict hold itself");
    context->put_count++;
    map_set(context->heap, target, key.len == path.len ? path : value_string(context->heap, key), value);
    return root;
}
