/*
 * The object allocator. Small objects are carved from chunks and recycled through one free list a size;
 * large ones come from malloc. Under AddressSanitizer all are large, so overruns and stale uses are seen.
 */
#include "lib/heap.h"

#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { SMALL_MAX_BYTES = 0 };
#else
enum { SMALL_MAX_BYTES = HEAP_GRAIN * HEAP_SIZE_CLASSES };
#endif
enum { CHUNK_BYTES = 32 * 1024 };

typedef struct HeapCell {
    Object object;
    struct HeapCell *next;
} HeapCell;

typedef struct HeapChunk {
    struct HeapChunk *next;
    size_t used; /* Objects lie end to end in bytes[0, used). */
    char bytes[CHUNK_BYTES];
} HeapChunk;

typedef struct HeapLarge {
    struct HeapLarge *next;
    size_t size; /* With this header. The object follows it. */
} HeapLarge;

static Object *alloc_large(Heap *heap, size_t size)
{
    size = min_size(size, SIZE_MAX / 4) + sizeof(HeapLarge);
    HeapLarge *large = budget_resize(heap->budget, NULL, 0, size);
    if (!large)
        return NULL;
    *large = (HeapLarge){.next = heap->large, .size = size};
    heap->large = large;
    heap->live_bytes += size;
    return (Object *)(large + 1);
}

static bool add_chunk(Heap *heap)
{
    HeapChunk *chunk = budget_resize(heap->budget, NULL, 0, sizeof *chunk);
    if (!chunk)
        return false;
    chunk->next = heap->chunks;
    chunk->used = 0;
    heap->chunks = chunk;
    return true;
}

static Object *alloc_small(Heap *heap, size_t grains)
{
    size_t size = grains * HEAP_GRAIN;
    HeapCell *cell = heap->free_cells[grains];
    if (cell) {
        heap->free_cells[grains] = cell->next;
    } else {
        if ((!heap->chunks || size > CHUNK_BYTES - heap->chunks->used) && !add_chunk(heap))
            return NULL;
        cell = (HeapCell *)(heap->chunks->bytes + heap->chunks->used);
        heap->chunks->used += size;
    }
    heap->live_bytes += size;
    return &cell->object;
}

void *heap_alloc(Heap *heap, uint8_t kind, size_t size)
{
    size_t grains = size <= SMALL_MAX_BYTES ? (size + HEAP_GRAIN - 1) / HEAP_GRAIN : 0;
    Object *object = grains ? alloc_small(heap, grains) : alloc_large(heap, size);
    if (object)
        *object = (Object){.grains = (uint16_t)grains, .kind = kind};
    return object;
}

static HeapCell *cell_at(HeapChunk *chunk, size_t offset)
{
    return (HeapCell *)(chunk->bytes + offset);
}

static size_t cell_size(const HeapCell *cell)
{
    return (size_t)cell->object.grains * HEAP_GRAIN;
}

static bool chunk_has_marks(HeapChunk *chunk)
{
    for (size_t at = 0; at < chunk->used; at += cell_size(cell_at(chunk, at)))
        if (cell_at(chunk, at)->object.marked)
            return true;
    return false;
}

static void sweep_chunk(Heap *heap, HeapChunk *chunk)
{
    for (size_t at = 0; at < chunk->used; at += cell_size(cell_at(chunk, at))) {
        HeapCell *cell = cell_at(chunk, at);
        if (cell->object.marked) {
            cell->object.marked = false;
            heap->live_bytes += cell_size(cell);
        } else {
            cell->next = heap->free_cells[cell->object.grains];
            heap->free_cells[cell->object.grains] = cell;
        }
    }
}

static void sweep_chunks(Heap *heap)
{
    memset(heap->free_cells, 0, sizeof heap->free_cells);
    for (HeapChunk **link = &heap->chunks; *link;) {
        HeapChunk *chunk = *link;
        if (chunk_has_marks(chunk)) {
            sweep_chunk(heap, chunk);
            link = &chunk->next;
        } else {
            *link = chunk->next;
            budget_free(heap->budget, chunk, sizeof *chunk);
        }
    }
}

static void sweep_large(Heap *heap)
{
    for (HeapLarge **link = &heap->large; *link;) {
        HeapLarge *large = *link;
        Object *object = (Object *)(large + 1);
        if (object->marked) {
            object->marked = false;
            heap->live_bytes += large->size;
            link = &large->next;
        } else {
            *link = large->next;
            budget_free(heap->budget, large, large->size);
        }
    }
}

void heap_sweep(Heap *heap)
{
    heap->live_bytes = 0;
    sweep_chunks(heap);
    sweep_large(heap);
    heap_postpone_sweep(heap);
}

void heap_postpone_sweep(Heap *heap)
{
    /* Doubling keeps the cost of sweeping linear; near the limit, sweep while there is still room. */
    const Budget *budget = heap->budget;
    size_t headroom = budget->limit_bytes - min_size(budget->used_bytes, budget->limit_bytes);
    heap->sweep_at_bytes = heap->live_bytes + min_size(heap->live_bytes, headroom / 2);
}

void heap_free(Heap *heap)
{
    heap_sweep(heap); /* Nothing is marked between collections. */
}
