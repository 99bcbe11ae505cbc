/* One request's passage through a worker: from admission, past its reply, until nothing of it is left. */
#pragma once

#include "gateway/exchange.h"
#include "lib/uuid.h"

typedef struct {
    Refusal refusal; /* If its status is set, the run never started and the rest is empty. */
    unsigned status;
    Outcome outcome;
    Str code; /* Of a failure: capitals and underscores. */
    Str json; /* One checked JSON object. */
} RunReply;

/* Called exactly once. */
typedef void RunDone(void *context, const RunReply *reply);

struct Run {
    /* Whoever makes the run may set these before submitting it. */
    Uuid trace_id;
    LispRole role;
    Uuid job_claim;                                 /* Empty unless it is a job. */
    size_t overlay_bytes;                           /* At the end of `request`. */
    void (*on_gone)(void *context, bool disturbed); /* After RunDone, when nothing of the run is left. */

    Account *account;
    Lane *lane;
    RequestKind kind;
    Buf request;
    RunDone *on_done; /* NULL once it has been called. */
    void *context;
    struct event *timer;
    TAILQ_ENTRY(Run) queue_link;

    enum { RUN_WAITING, RUN_STARTED, RUN_ENDED } stage;
    struct Worker *worker; /* While it is RUN_STARTED. */
    int64_t started_us;
    Grant grant;
    Narrowing narrowing;
    Buf options;
    bool is_fresh, is_watched;
    bool disturbed;         /* One of our own processes failed under it. */
    const char *kill_cause; /* Its name, or NULL. */
    StoreRequest *module_request;
    int64_t modules_asked;

    int64_t session_id; /* Zero unless its broker session is open. */
    LIST_ENTRY(Run) session_link;
    Run *parent;
    LIST_HEAD(, Run) children;
    LIST_ENTRY(Run) sibling_link;
};

/* As opposed to checking or describing. */
static inline bool run_executes(const Run *run)
{
    return run->kind == REQUEST_RUN || run->kind == REQUEST_PTC;
}

/* Takes the bytes of `request`. */
Run *run_new(Account *account, RequestKind kind, Buf *request, RunDone *on_done, void *context);

/* Puts a new run below `parent`, within what is left of its grant and time. */
void run_nest(Run *run, Run *parent);

/* Answers and frees a run that is not in a queue and has not started. */
void run_refuse(Run *run, Refusal refusal);

/* Ends a run early, wherever it is. It may be freed at once. */
void run_stop(Run *run);

/* Hands the request to `worker`. False if the worker turned out to be dead; the run is then as it was. */
MUST_USE bool run_start(Run *run, struct Worker *worker);

/* Answers with a worker's reply, or for a worker that gave none. Only the first answer counts. */
void run_finish(Run *run, Outcome outcome, Str code, Str json);
void run_fail(Run *run, const char *code, const char *message);
void run_fail_as_killed(Run *run, KillCause cause);

/* After its grant has been narrowed. */
void run_on_narrowed(Run *run);

/* From the pool and the broker's link. Each may free the run. */
void run_on_worker_gone(Run *run, int wait_status, int64_t cpu_us);
void run_on_session_gone(Run *run, bool disturbed);
