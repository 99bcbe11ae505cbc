/* Edit distance. Runs in the worker, on a tenant's names. */
#include "lib/distance.h"

#include <ctype.h>

static bool same_letter(char a, char b)
{
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

size_t distance_within(Str a, Str b, size_t most)
{
    size_t cost[DISTANCE_WORD_MAX_BYTES + 1][DISTANCE_WORD_MAX_BYTES + 1];
    size_t longer = max_size(a.len, b.len);
    if (longer > DISTANCE_WORD_MAX_BYTES || longer - min_size(a.len, b.len) > most)
        return SIZE_MAX;
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
                same_letter(a.ptr[i - 2], b.ptr[j - 1]))
                best = min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len] <= most ? cost[a.len][b.len] : SIZE_MAX;
}
