/*
 * Laying out glibc's heap so that a fork meets few page faults, which are most of what a run costs. Runs
 * once, in the zygote. A small run stays within ordinary pages; a larger one goes on into huge pages.
 */
#include "worker/memory.h"

#include "lib/error.h"

#include <malloc.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)
#define ORDINARY_BYTES (384 * KIB)
#define HUGE_BYTES (16 * MIB)

/* What is taken here is never freed. The compiler must not see that it is never used either. */
static void *volatile taken;

/* A worker that reused the holes that start-up left would copy a page for each. */
static void fill_holes(void)
{
    enum { CACHED_SIZE_MAX = 1032, CACHED_OF_EACH = 7 };
    malloc_trim(0);
    for (size_t size = CACHED_SIZE_MAX; size >= 24; size -= 16) /* mallinfo2 counts these as in use. */
        for (int i = 0; i < CACHED_OF_EACH; i++)
            taken = must(malloc(size));
    for (size_t size = 64 * KIB; size >= 16; size /= 2)
        while (mallinfo2().fordblks - mallinfo2().keepcost >= 2 * size && mallinfo2().arena < MIB)
            taken = must(malloc(size));
}

void memory_prepare_for_forks(void)
{
#ifdef __SANITIZE_ADDRESS__
    return; /* It has an allocator of its own. */
#endif
    fill_holes();
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_BYTES);
    char *top = (char *)sbrk(0) - mallinfo2().keepcost;
    size_t gap = -(uintptr_t)(top + ORDINARY_BYTES) % HUGE_PAGE_BYTES;
    taken = must(malloc(gap));
    taken = must(malloc(ORDINARY_BYTES + HUGE_BYTES + 4 * KIB));
    madvise(top + gap + ORDINARY_BYTES, HUGE_BYTES, MADV_HUGEPAGE);
    free(taken);
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_BYTES);
}
