/* Durations counted in fixed buckets, from 100 us to a minute. */
#pragma once

#include "lib/base.h"

enum { HISTOGRAM_BOUNDS = 18 };

/* The longest duration of each bucket but the last, which has no bound. */
extern const int64_t histogram_bounds_us[HISTOGRAM_BOUNDS];

typedef struct {
    uint64_t buckets[HISTOGRAM_BOUNDS + 1];
    uint64_t count, sum_us;
} Histogram;

void histogram_observe(Histogram *histogram, int64_t duration_us);
void histogram_add(Histogram *into, const Histogram *more);

/* Interpolated within its bucket, as Prometheus does it. Zero if nothing was observed. */
double histogram_quantile_us(const Histogram *histogram, double fraction);
