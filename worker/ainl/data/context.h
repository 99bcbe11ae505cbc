/*
 * What an operation on values works with, and how it fails.
 *
 * A failure is sticky: the first one is kept, the failing function returns a harmless value, and the engine
 * looks once when the operation is over. A loop that could run long also stops as soon as `failed` is set.
 * Messages name types and never quote values, which may be private.
 */
#pragma once

#include "lib/buf.h"
#include "worker/host.h"

/* How deep a value may nest for anything that walks it by recursion. */
enum { VALUE_DEPTH_MAX = 1000 };

/* Kinds of RUNTIME_OP_ERROR. Clients see them as `cause_type`. */
#define CAUSE_TYPE "TypeError"
#define CAUSE_VALUE "ValueError"
#define CAUSE_INDEX "IndexError"
#define CAUSE_ZERO "ZeroDivisionError"
#define CAUSE_OVERFLOW "OverflowError"
#define CAUSE_JSON "JSONDecodeError"
#define CAUSE_OTHER "RuntimeError"

/* How many code points precede a byte of a string's store. */
typedef struct {
    const Text *text;
    size_t byte, point;
} Bookmark;

typedef struct {
    Bookmark marks[8];
    size_t taken;
} Bookmarks;

typedef struct {
    Host *host;
    Heap *heap;
    const struct Frame *frame;
    uint64_t put_count;  /* Only a put changes a value that exists. */
    Bookmarks bookmarks; /* See text.c. They are not roots, so a sweep clears them. */
    bool failed;
    Error error; /* Its code is one of the causes above, or a RUNTIME_ code. */
} Context;

/* Returns null. */
PRINTF_LIKE(3, 4) Value context_fail(Context *context, const char *code, const char *format, ...);

/* Fails, and returns false, if a walk has gone deeper than VALUE_DEPTH_MAX or has failed already. */
bool context_descend(Context *context, int depth);

static inline void context_work(const Context *context, size_t units)
{
    budget_work(context->heap->budget, units);
}

/* An empty buffer that draws on the run's budget. */
static inline Buf context_buf(const Context *context)
{
    return (Buf){.budget = context->heap->budget};
}
