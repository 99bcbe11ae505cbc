/* The gateway's state. */
#pragma once

#include "messages/channel.h"
#include "messages/settings.h"

#include <sys/queue.h>

typedef struct Run Run;

/* One tenant, as the gateway knows it. */
typedef struct Account {
    const Tenant *tenant;
    Str env; /* As JSON. */
    int64_t running, waiting;
    TAILQ_HEAD(, Run) queue;
    TAILQ_ENTRY(Account) turn_link;
    bool has_turn; /* It is in `turns`: it has a run waiting, and room for it. */
} Account;

typedef struct {
    struct Zygote *current; /* The one that is asked for workers. The others are retiring. */
    TAILQ_HEAD(, Worker) idle;
    int64_t idle_count;
    struct event *retry_timer;
} Pool;

typedef struct Gateway {
    struct event_base *loop;
    Settings settings;
    Account *accounts; /* In the order of settings.tenants. */
    Channel *supervisor, *broker;
    struct Server *server;
    Pool pool;
    TAILQ_HEAD(, Account) turns;
    int64_t running, max_workers;
    Budget buffers; /* Request and reply bodies that are held here. */
} Gateway;
