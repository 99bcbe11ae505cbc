/* Counting durations. The counts are unsigned, so that no sum of another process's figures is undefined. */
#include "lib/histogram.h"

const int64_t histogram_bounds_us[HISTOGRAM_BOUNDS] = {
    100,    250,    500,    1000,    2500,    5000,    10000,    25000,    50000,
    100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000, 60000000};

void histogram_observe(Histogram *histogram, int64_t duration_us)
{
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && duration_us > histogram_bounds_us[bucket])
        bucket++;
    histogram->buckets[bucket]++;
    histogram->count++;
    histogram->sum_us += (uint64_t)duration_us;
}

void histogram_add(Histogram *into, const Histogram *more)
{
    for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++)
        into->buckets[i] += more->buckets[i];
    into->count += more->count;
    into->sum_us += more->sum_us;
}

double histogram_quantile_us(const Histogram *histogram, double fraction)
{
    double rank = fraction * (double)histogram->count;
    double lower = 0;
    for (size_t i = 0; histogram->count && i < HISTOGRAM_BOUNDS; i++) {
        double here = (double)histogram->buckets[i];
        double upper = (double)histogram_bounds_us[i];
        if (here > 0 && rank <= here)
            return lower + (upper - lower) * rank / here;
        rank -= here;
        lower = upper;
    }
    return lower;
}
