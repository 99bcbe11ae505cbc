/* The gateway's state. */
#pragma once

#include "gateway/metrics.h"
#include "messages/settings.h"
#include "messages/store.h"

#include <sys/queue.h>

typedef struct Run Run;

/*
 * A tenant's runs at one depth of nesting. Each depth has its own allowance, so that runs which wait for
 * nested ones can never use up the workers that those need.
 */
typedef struct Lane {
    struct Account *account;
    int64_t depth;
    int64_t running, waiting;
    int64_t fresh; /* Of those running, how many may be computing at full priority. */
    TAILQ_HEAD(, Run) queue;
    TAILQ_ENTRY(Lane) turn_link;
    bool has_turn; /* It is in `turns`: it has a run waiting, and room for it. */
} Lane;

/* What has been used since it was last added to the store's totals. */
typedef struct {
    int64_t runs, cpu_us, calls, call_bytes;
} Consumption;

/* One tenant, as the gateway knows it. It never moves and is never freed, so anything may point to it. */
typedef struct Account {
    struct Gateway *gateway;
    const Tenant *tenant;
    bool is_retired; /* A reload has removed its tenant. `tenant` is then our own, and grants nothing. */
    Series *series;
    Buf context; /* What each of its workers is told: its env, tools and unusable adapters, as JSON. */
    Budget buffers;
    Lane lanes[RUN_DEPTH_MAX + 1];
    Lane checks;       /* Requests that only compile or describe, so that they do not wait for long runs. */
    int64_t long_runs; /* Those that the supervisor is watching. */
    double rate_allowance;
    int64_t rate_checked_us;
    Consumption usage;
    bool may_have_jobs, is_claiming;
    int64_t jobs_held;
    int64_t jobs_queued; /* In the store, as of its last tick. */
    int64_t waiters;     /* Requests that are waiting for a job to end. */
} Account;

typedef struct {
    struct Zygote *current; /* The one that is asked for workers. The others are retiring. */
    TAILQ_HEAD(, Worker) idle;
    int64_t idle_count;
    struct event *retry_timer;
} Pool;

typedef struct {
    TAILQ_HEAD(, Lane) turns[RUN_DEPTH_MAX + 1];
    int64_t running[RUN_DEPTH_MAX + 1];
    int64_t max_workers, cores;
    int64_t long_runs, supervisor_told_ms;
    bool near_memory_limit;
    const Account *last_account;
    int64_t last_switch_ms; /* When tenants last contended. */
} Admission;

enum { WAITER_BUCKETS = 1024 };

typedef struct Gateway {
    struct event_base *loop;
    Settings settings;
    int64_t reloads;
    Account *accounts;         /* Ends with one that has no tenant. */
    json_object *data_owners;  /* From a data key to its account's index. */
    json_object *token_owners; /* From a token's digest to its account's index. */
    bool has_tokens, has_store, store_is_failing, is_draining;
    Channel *supervisor, *broker;
    StoreClient store;
    struct Server *server;
    Pool pool;
    Admission admission;
    Metrics metrics;
    LIST_HEAD(, Run) sessions; /* The runs whose broker session is open. */
    int64_t last_session_id;
    Budget buffers;          /* Request and reply bodies that are held here. Each account's draws on it. */
    Budget stranger_buffers; /* Those of callers who are not yet known. */
    struct Jobs *jobs;
    LIST_HEAD(, Waiter) waiters[WAITER_BUCKETS];
} Gateway;
