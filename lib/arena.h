/* Memory that is freed whole, for things that live as long as their owner: a compiled program, a setting. */
#pragma once

#include "lib/budget.h"
#include "lib/str.h"

typedef struct {
    Budget *budget; /* NULL: unlimited. */
    struct ArenaBlock *blocks;
    char *next;
    size_t room;
} Arena;

/* Zeroed room for `count` objects. NULL only if the budget refuses (never in a worker: see budget.h). */
void *arena_alloc(Arena *arena, size_t count, size_t size);

/* A copy with a NUL after it. Its `ptr` is NULL if the budget refuses. */
Str arena_copy(Arena *arena, Str s);

void arena_free(Arena *arena);
