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

static bool fits(const Budget *budget, size_t old_size, size_t new_size)
{
    for (; budget; budget = budget->parent)
        if (new_size > budget->limit_bytes || budget->used_bytes - old_size > budget->limit_bytes - new_size)
            return false;
    return true;
}

void budget_account(Budget *budget, size_t old_size, size_t new_size)
{
    for (; budget; budget = budget->parent)
        budget->used_bytes = budget->used_bytes - old_size + new_size;
}

void *budget_resize(Budget *budget, void *block, size_t old_size, size_t new_size)
{
    void *resized = fits(budget, old_size, new_size) ? realloc(block, new_size) : NULL;
    if (resized)
        budget_account(budget, old_size, new_size);
    else if (budget)
        budget_exhaust(budget, BUDGET_NO_MEMORY);
    return resized;
}

void budget_free(Budget *budget, void *block, size_t size)
{
    budget_account(budget, size, 0);
    free(block);
}

bool budget_check_clock(Budget *budget)
{
    if (now_ms() > budget->deadline_ms)
        return budget_exhaust(budget, BUDGET_NO_TIME);
    budget->work_left = WORK_BETWEEN_CLOCK_READS;
    return true;
}
