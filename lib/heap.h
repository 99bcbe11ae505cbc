/*
 * The memory that values live in: objects that never move, reclaimed by mark and sweep.
 *
 * Nothing is collected behind the owner's back. Between two steps an interpreter asks heap_wants_sweep,
 * marks its roots (value_mark) and calls heap_sweep; so code within a step need not root anything.
 * An owner that never sweeps has an arena.
 */
#pragma once

#include "lib/budget.h"

enum { HEAP_GRAIN = 16, HEAP_SIZE_CLASSES = 32 };

/* The first member of everything in a heap. */
typedef struct {
    uint16_t grains; /* The size of a small object; 0 for a large one. */
    uint8_t kind;    /* The allocator's own tag, for marking. */
    bool marked;
    uint32_t scratch; /* Zero when allocated; free for the owner's walks over the object graph. */
} Object;

typedef struct {
    Budget *budget;
    struct HeapChunk *chunks;
    struct HeapLarge *large;
    struct HeapCell *free_cells[HEAP_SIZE_CLASSES + 1];
    size_t live_bytes;     /* In objects that survived the last sweep or were made since. */
    size_t sweep_at_bytes; /* Zero before the first sweep. */
} Heap;

/* An object of `size` bytes with only its header set. NULL if the budget refuses (see budget.h). */
void *heap_alloc(Heap *heap, uint8_t kind, size_t size);

static inline bool heap_wants_sweep(const Heap *heap)
{
    return heap->live_bytes > heap->sweep_at_bytes + 256 * KIB;
}

/* Frees every object that is not marked, and clears the marks of the others. */
void heap_sweep(Heap *heap);

/* Puts off the next sweep as one would that had found no garbage. */
void heap_postpone_sweep(Heap *heap);

void heap_free(Heap *heap);
