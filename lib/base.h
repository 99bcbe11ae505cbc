/* Attributes, cleanup helpers and the clock, which every program uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PRODUCT_VERSION "0.2.0"
#define RUNTIME_VERSION "1.8.0" /* What clients of AINL 1.8.1 see in `runtime_version`. */

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static inline void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
#define AUTO_CLOSE CLEANUP(close_fd)

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE CLEANUP(free_pointee)

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline int64_t clock_us(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Monotonic, and the same in all of our processes, so deadlines can be passed between them. */
static inline int64_t now_us(void)
{
    return clock_us(CLOCK_MONOTONIC);
}

static inline int64_t now_ms(void)
{
    return now_us() / 1000;
}

static inline int64_t unix_ms(void)
{
    return clock_us(CLOCK_REALTIME) / 1000;
}
