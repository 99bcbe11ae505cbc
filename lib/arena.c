/* A bump allocator. Under AddressSanitizer each object is a block of its own, so overruns are seen. */
#include "lib/arena.h"

#include <stdalign.h>

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 0, ALIGNMENT = 1 };
#else
enum { BLOCK_BYTES = 16 * 1024, ALIGNMENT = alignof(max_align_t) };
#endif

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    size_t size;
    max_align_t bytes[];
} ArenaBlock;

static char *add_block(Arena *arena, size_t bytes)
{
    size_t size = sizeof(ArenaBlock) + bytes;
    ArenaBlock *block = budget_resize(arena->budget, NULL, 0, size);
    if (!block)
        return NULL;
    *block = (ArenaBlock){.previous = arena->blocks, .size = size};
    arena->blocks = block;
    return (char *)block->bytes;
}

static char *carve(Arena *arena, size_t bytes)
{
    if (bytes > BLOCK_BYTES / 4)
        return add_block(arena, bytes);
    if (bytes > arena->room) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->room = arena->next ? BLOCK_BYTES : 0;
        if (!arena->next)
            return NULL;
    }
    char *object = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return object;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        bytes = SIZE_MAX / 4; /* More than any budget or machine has. */
    bytes = (max_size(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    char *object = carve(arena, bytes);
    return object ? memset(object, 0, bytes) : NULL;
}

Str arena_copy(Arena *arena, Str s)
{
    char *copy = arena_alloc(arena, s.len + 1, 1);
    if (copy && s.len)
        memcpy(copy, s.ptr, s.len);
    return (Str){copy, copy ? s.len : 0};
}

void arena_free(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        budget_free(arena->budget, block, block->size);
    }
    *arena = (Arena){.budget = arena->budget};
}
