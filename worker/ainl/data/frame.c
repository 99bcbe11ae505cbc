/* Names, slots and their values. Runs in the worker; a tenant chooses the names and how many there are. */
#include "worker/ainl/data/frame.h"

#include "lib/sort.h"
#include "worker/ainl/data/numeric.h"

enum { USUAL_NAME_COUNT = 32 };

Value names_new(Heap *heap)
{
    static const char *const reserved[SLOT_RESERVED_COUNT] = {
        [SLOT_ERROR] = "_error",         [SLOT_CALL_RESULT] = "_call_result",
        [SLOT_LOOP_LAST] = "_loop_last", [SLOT_WHILE_LAST] = "_while_last",
        [SLOT_TXID] = "_txid",           [SLOT_AUTH_PRESENT] = "_auth_present",
        [SLOT_ROLE] = "_role",           [SLOT_RUN_ID] = "_run_id",
    };
    Value names = value_map(heap, USUAL_NAME_COUNT);
    for (Slot slot = 0; slot < SLOT_RESERVED_COUNT; slot++)
        map_set_c(heap, names, reserved[slot], value_int(slot));
    return names;
}

Slot names_find(Value names, Str name)
{
    const Value *slot = map_find(names, name);
    return slot ? (Slot)slot->integer : SLOT_NONE;
}

Slot names_add(Heap *heap, Value names, Str name)
{
    budget_work(heap->budget, 1 + name.len / 16);
    Slot slot = names_find(names, name);
    if (slot != SLOT_NONE)
        return slot;
    slot = (Slot)map_len(names);
    map_set(heap, names, value_string(heap, name), value_int(slot));
    return slot;
}

Frame frame_new(Heap *heap, Arena *arena, Value names, Value inputs)
{
    for (size_t i = 0; i < map_len(inputs); i++)
        names_add(heap, names, value_str(map_at(inputs, i).key));
    Frame frame = {
        .heap = heap,
        .names = names,
        .values = arena_alloc(arena, map_len(names), sizeof *frame.values),
        .set_at = arena_alloc(arena, map_len(names), sizeof *frame.set_at),
    };
    for (Slot slot = 0; slot < map_len(names); slot++)
        frame_unset(&frame, slot);
    for (size_t i = 0; i < map_len(inputs); i++)
        frame_set(&frame, names_find(names, value_str(map_at(inputs, i).key)), map_at(inputs, i).value);
    return frame;
}

void frame_unset(Frame *frame, Slot slot)
{
    frame->values[slot] = word_value(frame->heap, map_at(frame->names, slot).key);
    frame->set_at[slot] = 0;
    frame->clock++;
}

typedef struct {
    uint64_t set_at;
    Slot slot;
} Appearance;

static int by_age(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return ((const Appearance *)a)->set_at < ((const Appearance *)b)->set_at ? -1 : 1;
}

Value frame_to_map(const Frame *frame)
{
    AUTO_BUF Buf found = {.budget = frame->heap->budget};
    budget_work(found.budget, map_len(frame->names));
    for (Slot slot = 0; slot < map_len(frame->names); slot++)
        if (frame_has(frame, slot))
            buf_add_bytes(&found, &(Appearance){frame->set_at[slot], slot}, sizeof(Appearance));
    Appearance *order = (Appearance *)found.ptr;
    size_t count = found.len / sizeof *order;
    sort_stable(order, count, sizeof *order, by_age, found.budget);
    Value map = value_map(frame->heap, count);
    for (size_t i = 0; i < count; i++)
        map_set(frame->heap, map, map_at(frame->names, order[i].slot).key, frame->values[order[i].slot]);
    return map;
}

void frame_mark(const Frame *frame)
{
    for (Slot slot = 0; slot < map_len(frame->names); slot++)
        value_mark(frame->values[slot]);
}
