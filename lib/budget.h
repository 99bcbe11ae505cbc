/*
 * The memory and time that a piece of work may use. Buf, Arena and Heap all draw on one.
 *
 * When it runs out, `on_spent` is called. A worker's does not return: it sends the run's error and exits,
 * so in a worker no allocation fails and budget_work never returns false. Elsewhere `on_spent` is NULL,
 * allocation returns NULL, and `spent` stays set for the caller to check once at the end.
 */
#pragma once

#include "lib/base.h"

typedef enum { BUDGET_LEFT, BUDGET_NO_MEMORY, BUDGET_NO_TIME } BudgetState;

typedef struct Budget {
    size_t limit_bytes;
    size_t used_bytes;
    int64_t deadline_ms; /* On the now_ms() clock. */
    int64_t work_left;   /* Until the clock is next read. */
    BudgetState spent;
    void (*on_spent)(struct Budget *budget);
    struct Budget *parent; /* If set, memory is drawn from it as well. */
    void *owner;           /* For `on_spent`. */
} Budget;

static inline Budget budget_of_bytes(size_t limit_bytes)
{
    return (Budget){.limit_bytes = limit_bytes, .deadline_ms = INT64_MAX};
}

/* Marks the budget as spent and calls `on_spent`. Returns false. */
bool budget_exhaust(Budget *budget, BudgetState cause);

/* realloc and free, with accounting. A NULL budget is unlimited. On failure the old block stays valid. */
MUST_USE void *budget_resize(Budget *budget, void *block, size_t old_size, size_t new_size);
void budget_free(Budget *budget, void *block, size_t size);

/* Counts a change in memory that is held whether or not it fits. */
void budget_account(Budget *budget, size_t old_size, size_t new_size);

/* Reads the clock now. False once the deadline has passed. */
bool budget_check_clock(Budget *budget);

/* Every loop over tenant data reports its work here: one unit an item, or for each 16 bytes scanned. */
static inline bool budget_work(Budget *budget, size_t units)
{
    budget->work_left -= (int64_t)units;
    return budget->work_left > 0 || budget_check_clock(budget);
}
