/* Merge sort. Runs wherever workflow data does, so no order of the input may make it slow. */
#include "lib/sort.h"

#include <string.h>

typedef struct {
    size_t size;
    SortOrder *order;
    Budget *budget;
    char *spare; /* Room for half of the items. */
} Sorter;

static void merge(const Sorter *sorter, char *out, const char *right, const char *end)
{
    size_t size = sorter->size;
    const char *left = memcpy(sorter->spare, out, (size_t)(right - out));
    const char *left_end = left + (right - out);
    for (; left < left_end && right < end; out += size) {
        const char **first = sorter->order(left, right, sorter->budget) <= 0 ? &left : &right;
        memcpy(out, *first, size);
        *first += size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

static bool sort_run(const Sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return true;
    char *middle = items + count / 2 * sorter->size;
    if (!sort_run(sorter, items, count / 2) || !sort_run(sorter, middle, count - count / 2))
        return false;
    if (sorter->order(middle - sorter->size, middle, sorter->budget) > 0)
        merge(sorter, items, middle, items + count * sorter->size);
    return !sorter->budget || budget_work(sorter->budget, count);
}

bool sort_stable(void *items, size_t count, size_t size, SortOrder *order, Budget *budget)
{
    if (count < 2)
        return true;
    size_t spare_bytes = count / 2 * size;
    Sorter sorter = {size, order, budget, budget_resize(budget, NULL, 0, spare_bytes)};
    if (!sorter.spare)
        return false;
    bool sorted = sort_run(&sorter, items, count);
    budget_free(budget, sorter.spare, spare_bytes);
    return sorted;
}
