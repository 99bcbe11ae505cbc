/* Accounting for memory and time. Runs everywhere. */
#include "lib/budget.h"

enum { WORK_BETWEEN_CLOCK_READS = 8192 };

bool budget_exhaust(Budget *budget, BudgetState cause)
{
    budget->spent = cause;
    if (budget->on_spent)
        budget->on_spent(budget);
    return false;
}

void *budget_resize(Budget *budget, void *block, size_t old_size, size_t new_size)
{
    if (!budget)
        return realloc(block, new_size);
    size_t others = budget->used_bytes - old_size;
    bool fits = new_size <= budget->limit_bytes && others <= budget->limit_bytes - new_size;
    void *resized = fits ? realloc(block, new_size) : NULL;
    if (resized)
        budget->used_bytes = others + new_size;
    else
        budget_exhaust(budget, BUDGET_NO_MEMORY);
    return resized;
}

void budget_free(Budget *budget, void *block, size_t size)
{
    if (budget)
        budget->used_bytes -= size;
    free(block);
}

bool budget_check_clock(Budget *budget)
{
    if (now_ms() > budget->deadline_ms)
        return budget_exhaust(budget, BUDGET_NO_TIME);
    budget->work_left = WORK_BETWEEN_CLOCK_READS;
    return true;
}
