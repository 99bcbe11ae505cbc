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

/* The compiler must not see that what is taken here is never used. */
static void *volatile taken;

void memory_prepare_for_forks(void)
{
#ifdef __SANITIZE_ADDRESS__
    return; /* It has an allocator of its own. */
#endif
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
