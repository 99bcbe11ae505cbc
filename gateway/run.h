/* One request's passage through a worker: from admission, to its reply, to the worker's exit. */
#pragma once

#include "gateway/exchange.h"
#include "lib/uuid.h"

typedef struct {
    Refusal refusal; /* If its status is set, the run never started and the rest is empty. */
    unsigned status;
    Str json; /* One checked JSON object. */
} RunReply;

/* Called exactly once. */
typedef void RunDone(void *context, const RunReply *reply);

struct Run {
    Gateway *gateway;
    Account *account;
    RequestKind kind;
    Uuid trace_id;
    Buf request;
    RunDone *on_done; /* NULL once it has been called. */
    void *context;
    struct event *timer;
    TAILQ_ENTRY(Run) queue_link;

    struct Worker *worker; /* NULL while it waits. */
    int64_t started_us;
    Grant grant;
    Narrowing narrowing;
    Buf narrowed_hosts;
    bool watched;
};

/* Takes the bytes of `request`. */
Run *run_new(Gateway *gateway, Account *account, RequestKind kind, Buf *request, RunDone *on_done,
             void *context);

/* Answers and frees a run that has not started. */
void run_refuse(Run *run, Refusal refusal);

/* Hands the request to `worker`. False if the worker turned out to be dead; the run is then as it was. */
MUST_USE bool run_start(Run *run, struct Worker *worker);

/* From the pool. A bad message is one that the Peer's table, or its handlers, refused. */
extern const Handler run_handlers[MSG_COUNT];
void run_on_bad_message(Run *run);
void run_on_worker_gone(Run *run, int wait_status); /* Frees the run. */
