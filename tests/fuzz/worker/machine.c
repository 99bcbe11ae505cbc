/*
 * A worker frees nothing and never returns, so here its exit is a longjmp and its blocks are on a list.
 * fuzz.mk has the linker send calls to the __wrap_ functions, and lib/budget.c's to machine_realloc and
 * _free.
 */
#include "tests/fuzz/worker/machine.h"

#include "lib/heap.h"
#include "lib/uuid.h"
#include "tests/fuzz/common/fuzz.h"

#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/queue.h>

enum { EARLY_SWEEPS = 64 };

typedef struct Block {
    LIST_ENTRY(Block) link; /* Empty if it was made outside a run. */
    size_t size;
    size_t guard;
} Block;

static struct {
    bool is_running;
    jmp_buf exit;
    LIST_HEAD(, Block) blocks;
    size_t held_bytes, max_bytes;
    Str mapping;
    int64_t clock_us;
    unsigned sweeps;
} machine;

#define UNTRACED __attribute__((no_sanitize("coverage")))

UNTRACED static Block *untrack(void *bytes)
{
    Block *block = bytes ? (Block *)bytes - 1 : NULL;
    if (block && block->link.le_prev) {
        LIST_REMOVE(block, link);
        machine.held_bytes -= block->size;
    }
    return block;
}

UNTRACED void *machine_realloc(void *bytes, size_t size)
{
    Block *old = untrack(bytes);
    REQUIRE(!machine.is_running || size <= machine.max_bytes - machine.held_bytes);
    if (old)
        ASAN_UNPOISON_MEMORY_REGION(&old->guard, sizeof old->guard);
    Block *block = must(realloc(old, sizeof *block + size));
    *block = (Block){.size = size};
    __asan_poison_memory_region(&block->guard, sizeof block->guard);
    if (machine.is_running) {
        LIST_INSERT_HEAD(&machine.blocks, block, link);
        machine.held_bytes += size;
    }
    return block + 1;
}

UNTRACED void machine_free(void *bytes)
{
    free(untrack(bytes));
}

void *__real_mmap(void *at, size_t len, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *at, size_t len, int protection, int flags, int fd, off_t offset)
{
    void *mapped = __real_mmap(at, len, protection, flags, fd, offset);
    if (machine.is_running)
        machine.mapping = (Str){mapped, len};
    return mapped;
}

/* A run's first chances to collect garbage are all taken, so that a value without a root is soon freed. */
void __real_heap_sweep(Heap *heap);
void __wrap_heap_sweep(Heap *heap)
{
    __real_heap_sweep(heap);
    machine.sweeps++;
}

void *__real_heap_alloc(Heap *heap, uint8_t kind, size_t size);
UNTRACED void *__wrap_heap_alloc(Heap *heap, uint8_t kind, size_t size)
{
    if (machine.is_running && machine.sweeps < EARLY_SWEEPS && machine.held_bytes < 128 * KIB &&
        !heap_wants_sweep(heap))
        heap->live_bytes = heap->sweep_at_bytes + MIB;
    return __real_heap_alloc(heap, kind, size);
}

/* Time passes with the work that is reported, so a run repeats exactly, and unreported work is slow. */
bool __real_budget_check_clock(Budget *budget);
bool __wrap_budget_check_clock(Budget *budget)
{
    machine.clock_us += 1000;
    return __real_budget_check_clock(budget);
}

int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!machine.is_running)
        return __real_clock_gettime(clock, now);
    int64_t us = clock == CLOCK_REALTIME ? INT64_C(1700000000) * 1000000 : machine.clock_us;
    *now = (struct timespec){.tv_sec = us / 1000000, .tv_nsec = us % 1000000 * 1000};
    return 0;
}

int __real_nanosleep(const struct timespec *pause, struct timespec *left);
int __wrap_nanosleep(const struct timespec *pause, struct timespec *left)
{
    if (!machine.is_running)
        return __real_nanosleep(pause, left);
    machine.clock_us += pause->tv_sec * 1000000 + pause->tv_nsec / 1000;
    return 0;
}

void __wrap_random_fill(void *bytes, size_t len)
{
    memset(bytes, 1, len);
}

Uuid __wrap_uuid_new(void)
{
    return (Uuid){"00000000-0000-4000-8000-000000000000"};
}

noreturn void __wrap__exit(int status)
{
    REQUIRE(machine.is_running && status == 0);
    longjmp(machine.exit, 1);
}

void machine_run(void (*life)(void), size_t max_bytes)
{
    memset(&machine, 0, sizeof machine);
    machine.max_bytes = max_bytes;
    machine.is_running = true;
    if (!setjmp(machine.exit))
        life();
    machine.is_running = false;
    while (!LIST_EMPTY(&machine.blocks))
        machine_free(LIST_FIRST(&machine.blocks) + 1);
    if (machine.mapping.ptr)
        munmap((void *)machine.mapping.ptr, machine.mapping.len);
}
