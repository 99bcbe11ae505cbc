/* The variables of a run. The compiler gives each name a slot, so no step looks a name up. */
#pragma once

#include "lib/arena.h"
#include "lib/value.h"

typedef uint32_t Slot;

/* Every program starts with these. Those before SLOT_RUN_ID may be read in strict mode without being set. */
enum {
    SLOT_ERROR,
    SLOT_CALL_RESULT,
    SLOT_LOOP_LAST,
    SLOT_WHILE_LAST,
    SLOT_TXID,
    SLOT_AUTH_PRESENT,
    SLOT_ROLE,
    SLOT_RUN_ID,
    SLOT_RESERVED_COUNT,
};
#define SLOT_NONE UINT32_MAX

/* A table of names is a map from each to its slot, which is also its position. */
Value names_new(Heap *heap);
Slot names_add(Heap *heap, Value names, Str name);
Slot names_find(Value names, Str name); /* SLOT_NONE if absent. */

static inline Str names_at(Value names, Slot slot)
{
    return value_str(map_at(names, slot).key);
}

typedef struct Frame {
    Heap *heap;
    Value names;
    Value *values;    /* An unset slot holds what its name means as a bare word. */
    uint64_t *set_at; /* The order in which variables appeared. Zero while unset. */
    uint64_t clock;   /* Moves whenever a variable appears or goes. */
} Frame;

/* Adds the keys of the map `inputs` to `names`, which must not grow after this. */
Frame frame_new(Heap *heap, Arena *arena, Value names, Value inputs);

static inline bool frame_has(const Frame *frame, Slot slot)
{
    return slot != SLOT_NONE && frame->set_at[slot] != 0;
}

/* Null if unset. */
static inline Value frame_get(const Frame *frame, Slot slot)
{
    return frame_has(frame, slot) ? frame->values[slot] : value_null();
}

static inline void frame_set(Frame *frame, Slot slot, Value value)
{
    frame->values[slot] = value;
    if (!frame->set_at[slot])
        frame->set_at[slot] = ++frame->clock;
}

void frame_unset(Frame *frame, Slot slot);

/* The variables that are set, oldest first, as a new map. */
Value frame_to_map(const Frame *frame);

void frame_mark(const Frame *frame);
