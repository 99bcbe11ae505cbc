/* What the gateway counts for /metrics, from its start. Every label has a bounded set of values. */
#pragma once

#include "messages/protocol.h"

enum {
    SERIES_MAX = 101, /* The first hundred tenants to be counted, and one for all the others. */
    CODES_MAX = 96,
};

/* Why a worker was ended by someone other than itself. */
typedef enum {
    KILL_SECCOMP,
    KILL_MEMORY,
    KILL_HOST_MEMORY,
    KILL_DEADLINE,
    KILL_STOPPED,
    KILL_PROTOCOL,
    KILL_LOST,
    KILL_CAUSE_COUNT,
} KillCause;

extern const char *const kill_cause_names[KILL_CAUSE_COUNT];

/* One value of the `tenant` label. */
typedef struct Series {
    char tenant[NAME_SIZE];
    Histogram runs;
    uint64_t failures, cpu_us;
    uint64_t errors[CODES_MAX]; /* In the order of Metrics.codes. */
    uint64_t kills[KILL_CAUSE_COUNT];
    uint64_t calls[ADAPTER_PROVIDED_COUNT], denials[ADAPTER_PROVIDED_COUNT];
    uint64_t running, waiting, queued_jobs; /* Filled in for each scrape. */
} Series;

typedef struct {
    int64_t started_ms;
    Series *series[SERIES_MAX + 1]; /* Ends with NULL. */
    Series strangers;               /* Callers who are no tenant: only their errors are counted. */
    char codes[CODES_MAX][CODE_SIZE];
    size_t code_count;
    Histogram call_durations[ADAPTER_PROVIDED_COUNT];
} Metrics;

struct Account;

Series *metrics_series(struct Account *account);

/* `code` is empty for a run that succeeded. */
void metrics_count_run(struct Account *account, int64_t duration_us, bool failed, Str code);
void metrics_count_error(Metrics *metrics, Series *series, Str code);

/* `tallies` is the body of MSG_SESSION_ENDED. False if it is malformed. */
MUST_USE bool metrics_count_calls(struct Account *account, Str tallies);
