/* A stable sort within a budget. glibc's qsort makes a system call that confined processes may not. */
#pragma once

#include "lib/budget.h"

/* Negative, zero or positive. One that scans long values reports that work to `budget`, which may be NULL. */
typedef int SortOrder(const void *a, const void *b, Budget *budget);

/* False, with the items in some order, if the budget refuses (never in a worker: see budget.h). */
bool sort_stable(void *items, size_t count, size_t size, SortOrder *order, Budget *budget);
