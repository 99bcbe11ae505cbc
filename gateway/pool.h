/* Workers that are forked and confined ahead of need. Each is used once, and followed until it has exited. */
#pragma once

#include "gateway/run.h"

enum { POOL_DEMAND_MAX = 16 };

typedef struct Worker {
    struct Zygote *zygote; /* NULL once the zygote has reported its exit. */
    int64_t pid;
    int wait_status;
    int64_t cpu_us;
    Channel *channel; /* NULL once it has nothing more to say. */
    Run *run;
    bool idle;
    LIST_ENTRY(Worker) zygote_link;
    TAILQ_ENTRY(Worker) idle_link;
} Worker;

void pool_init(Gateway *gateway);

/* Takes the socket to a new zygote, and retires the one before it. */
void pool_add_zygote(Gateway *gateway, int fd);

bool pool_can_serve(const Gateway *gateway);

/* Asks for enough workers to meet `demand` and keep a few spare. */
void pool_refill(Gateway *gateway, int64_t demand);

/* Starts `run` on the longest-idle worker; there must be one. False if that worker was dead. */
MUST_USE bool pool_start(Gateway *gateway, Run *run);

/* Has the supervisor hold the worker to these limits. A time in the past kills it now. */
void pool_watch(const Worker *worker, WatchHead limits);

/* Stops listening to the worker, which may be freed at once, and its run with it. */
void pool_hang_up(Worker *worker);
