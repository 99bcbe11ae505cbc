/* A run's life. Runs in the gateway. What its worker may say along the way is in worker_messages.c. */
#include "gateway/run.h"

#include "gateway/admission.h"
#include "gateway/pool.h"
#include "gateway/worker_messages.h"
#include "lib/digest.h"
#include "lib/log.h"

#include <sys/wait.h>

enum {
    WATCH_AFTER_MS = 5,         /* A run that ends sooner never troubles the supervisor. */
    SUSPECT_FROM_LONG_RUNS = 8, /* While tenants contend, one with so many has its next watched at once. */
    BACKSTOP_MS = 100,          /* After the supervisor should have killed a worker, we answer without it. */
};

static const struct {
    unsigned status;
    const char *event, *verdict;
} outcomes[OUTCOME_COUNT] = {
    [OUTCOME_OK] = {200, "run_complete", "ok"},
    [OUTCOME_FAILED] = {200, "run_failed", "error"},
    [OUTCOME_REFUSED] = {403, "policy_rejected", "denied"},
    [OUTCOME_UNREADABLE] = {400, "run_failed", "error"},
    [OUTCOME_INVALID] = {422, "run_failed", "error"},
};

static const struct {
    const char *code, *message;
} kills[KILL_CAUSE_COUNT] = {
    [KILL_SECCOMP] = {"SANDBOX_VIOLATION", "the worker made a forbidden system call and was killed"},
    [KILL_MEMORY] = {ERR_MAX_MEMORY, "max_memory_bytes exceeded"},
    [KILL_HOST_MEMORY] = {"HOST_OUT_OF_MEMORY",
                          "the service ran short of memory, and this run was the largest"},
    [KILL_DEADLINE] = {ERR_MAX_TIME, "max_time_ms exceeded"},
    [KILL_STOPPED] = {"RUN_STOPPED", "the run was stopped"},
    [KILL_PROTOCOL] = {"WORKER_PROTOCOL", "the worker sent a malformed message and was killed"},
    [KILL_LOST] = {"WORKER_LOST",
                   "the worker ended without a result; its calls so far may have had their effects"},
};

static void answer(Run *run, const RunReply *reply)
{
    RunDone *on_done = run->on_done;
    run->on_done = NULL;
    on_done(run->context, reply);
}

static void free_if_over(Run *run)
{
    if (run->stage != RUN_ENDED || run->session_id || !LIST_EMPTY(&run->children))
        return;
    Run *parent = run->parent;
    if (run->on_gone)
        run->on_gone(run->context, run->disturbed);
    if (parent) {
        parent->disturbed |= run->disturbed;
        LIST_REMOVE(run, sibling_link);
    }
    event_free(run->timer);
    buf_free(&run->request);
    buf_free(&run->options);
    free(run);
    if (parent)
        free_if_over(parent);
}

void run_refuse(Run *run, Refusal refusal)
{
    run->stage = RUN_ENDED;
    answer(run, &(RunReply){.refusal = refusal});
    free_if_over(run);
}

/* If the worker does not now exit by itself, the timer has it killed. */
void run_finish(Run *run, Outcome outcome, Str code, Str json)
{
    if (!run->on_done)
        return;
    int64_t duration_us = now_us() - run->started_us;
    answer(run,
           &(RunReply){.status = outcomes[outcome].status, .outcome = outcome, .code = code, .json = json});
    if (run_executes(run)) {
        run->account->usage.runs++;
        metrics_count_run(run->account, duration_us, outcome != OUTCOME_OK, code);
        LOG_EVENT(LOG_ROUTINE, outcomes[outcome].event, LOG_TEXT("trace_id", run->trace_id.text),
                  LOG_TEXT("tenant", run->account->tenant->name),
                  LOG_TEXT("verdict", outcomes[outcome].verdict), {"reason", code, 0},
                  LOG_TEXT("killed", run->kill_cause), LOG_TEXT("result_hash", sha256_of(json, STR("")).hex),
                  LOG_NUMBER("duration_us", duration_us));
    }
    timer_start(run->timer, WATCH_AFTER_MS);
    admission_settle(run);
}

void run_fail(Run *run, const char *code, const char *message)
{
    AUTO_JSON json_object *reply = document_new();
    document_set(reply, "ok", json_object_new_boolean(false));
    document_set_text(reply, "trace_id", str_from(run->trace_id.text));
    json_object *error =
        document_set(reply, run->kind == REQUEST_PTC ? "error" : "error_structured", document_new());
    document_set_text(error, "message", str_from(message));
    if (run->kind == REQUEST_PTC) {
        document_set_text(error, "kind",
                          str_from(strcmp(code, ERR_MAX_TIME) == 0     ? "timeout"
                                   : strcmp(code, ERR_MAX_MEMORY) == 0 ? "memory_exceeded"
                                                                       : "crash"));
    } else {
        document_set_text(reply, "error", str_from(message));
        document_set_text(error, "code", str_from(code));
        document_set(error, "data", document_new());
    }
    run_finish(run, run->kind == REQUEST_PTC ? OUTCOME_INVALID : OUTCOME_FAILED, str_from(code),
               document_text(reply));
}

void run_fail_as_killed(Run *run, KillCause cause)
{
    if (!run->on_done)
        return;
    metrics_series(run->account)->kills[cause]++;
    run->kill_cause = kill_cause_names[cause];
    run->disturbed |= cause == KILL_LOST;
    if (cause == KILL_SECCOMP || cause == KILL_PROTOCOL) /* No workflow can cause these. */
        LOG_EVENT(LOG_TROUBLE, "worker_misbehaved", LOG_TEXT("trace_id", run->trace_id.text),
                  LOG_TEXT("tenant", run->account->tenant->name), LOG_TEXT("killed", run->kill_cause));
    run_fail(run, kills[cause].code, kills[cause].message);
}

void run_stop(Run *run)
{
    if (run->stage == RUN_WAITING) {
        admission_withdraw(run);
        run_refuse(run, (Refusal){409, "RUN_STOPPED", "The run was stopped before it started"});
    } else if (run->stage == RUN_STARTED) {
        pool_watch(run->worker, (WatchHead){0});
        run_fail_as_killed(run, KILL_STOPPED);
    }
}

static int64_t kill_at_ms(const Run *run)
{
    return run_deadline_ms(run->started_us, &run->grant) + DEADLINE_GRACE_MS;
}

static void hand_to_supervisor(Run *run)
{
    run->is_watched = true;
    run->account->gateway->admission.long_runs++;
    pool_watch(run->worker, (WatchHead){.kill_at_ms = kill_at_ms(run),
                                        .memory_bytes = run_memory_ceiling(&run->grant),
                                        .crowded = run->account->long_runs++ > 0});
    admission_settle(run);
}

static void on_timer(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Run *run = context;
    if (run->stage == RUN_WAITING) {
        admission_withdraw(run);
        run_refuse(run,
                   (Refusal){503, "NO_WORKER", "No worker became free in 30 seconds; the run did not start"});
    } else if (!run->on_done) {
        pool_watch(run->worker, (WatchHead){0});
    } else if (now_ms() >= kill_at_ms(run)) {
        run_fail_as_killed(run, KILL_DEADLINE);
    } else {
        timer_start(run->timer, kill_at_ms(run) + BACKSTOP_MS - now_ms());
        if (!run->is_watched)
            hand_to_supervisor(run);
    }
}

void run_on_narrowed(Run *run)
{
    if (run->is_watched && run->on_done)
        timer_start(run->timer, kill_at_ms(run) - now_ms());
}

Run *run_new(Account *account, RequestKind kind, Buf *request, RunDone *on_done, void *context)
{
    Run *run = must(malloc(sizeof *run));
    *run = (Run){
        .trace_id = uuid_new(),
        .account = account,
        .kind = kind,
        .role = kind == REQUEST_PTC ? LISP_PROGRAM : LISP_NONE,
        .request = *request,
        .on_done = on_done,
        .context = context,
        .timer = must(evtimer_new(account->gateway->loop, on_timer, run)),
        .grant = account->tenant->grant,
        .narrowing = narrowing_default(),
    };
    run->lane = run_executes(run) ? &account->lanes[0] : &account->checks;
    *request = (Buf){.budget = request->budget};
    return run;
}

void run_nest(Run *run, Run *parent)
{
    run->parent = parent;
    run->role = run->role && parent->role ? LISP_MISSION : run->role;
    run->lane = parent->lane + 1;
    run->grant = parent->grant;
    run->narrowing = parent->narrowing;
    LIST_INSERT_HEAD(&parent->children, run, sibling_link);
}

bool run_start(Run *run, Worker *worker)
{
    run->started_us = now_us();
    if (run->parent)
        run->grant.limits[LIMIT_TIME_MS] = max_i64(
            run_deadline_ms(run->parent->started_us, &run->parent->grant) - run->started_us / 1000, 0);
    Str hosts = run_executes(run) ? STR("") : buf_str(&run->account->tenant->hosts.rules);
    AUTO_BUF Buf tail = {0};
    buf_add(&tail, buf_str(&run->account->context));
    buf_add(&tail, hosts);
    Message message = {
        .type = MSG_RUN,
        .head.run = {.kind = run->kind,
                     .role = run->role,
                     .started_us = run->started_us,
                     .overlay_bytes = (int64_t)run->overlay_bytes,
                     .context_bytes = (int64_t)tail.len,
                     .hosts_bytes = (int64_t)hosts.len,
                     .grant = run->grant},
        .body = buf_str(&run->request),
        .tail = buf_str(&tail),
    };
    memcpy(message.head.run.trace_id, run->trace_id.text, sizeof run->trace_id.text);
    if (tail.failed || !channel_send(worker->channel, &message))
        return false;
    channel_set_phase(worker->channel, WORKER_FRESH);
    worker->run = run;
    run->worker = worker;
    run->stage = RUN_STARTED;
    buf_free(&run->request);
    bool is_suspect =
        run->account->long_runs >= SUSPECT_FROM_LONG_RUNS && admission_is_contended(run->account->gateway);
    timer_start(run->timer, is_suspect ? 0 : WATCH_AFTER_MS);
    if (run_executes(run))
        LOG_EVENT(LOG_ROUTINE, "run_start", LOG_TEXT("trace_id", run->trace_id.text),
                  LOG_TEXT("tenant", run->account->tenant->name),
                  LOG_TEXT("parent", run->parent ? run->parent->trace_id.text : ""));
    return true;
}

static KillCause cause_of_death(const Run *run, int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGSYS                                            ? KILL_SECCOMP
           : number == SIGNAL_OVER_MEMORY                              ? KILL_MEMORY
           : number == SIGNAL_HOST_MEMORY                              ? KILL_HOST_MEMORY
           : now_ms() >= run_deadline_ms(run->started_us, &run->grant) ? KILL_DEADLINE
                                                                       : KILL_LOST;
}

void run_on_worker_gone(Run *run, int wait_status, int64_t cpu_us)
{
    run_fail_as_killed(run, cause_of_death(run, wait_status));
    if (run->module_request)
        store_forget(run->module_request);
    evtimer_del(run->timer);
    run->account->usage.cpu_us += cpu_us;
    metrics_series(run->account)->cpu_us += (uint64_t)cpu_us;
    run->account->long_runs -= run->is_watched;
    run->account->gateway->admission.long_runs -= run->is_watched;
    run->worker = NULL;
    admission_release(run);
    run->stage = RUN_ENDED;
    free_if_over(run);
}

void run_on_session_gone(Run *run, bool disturbed)
{
    run->disturbed |= disturbed;
    for (Run *child = LIST_FIRST(&run->children), *next = NULL; child; child = next) {
        next = LIST_NEXT(child, sibling_link);
        run_stop(child);
    }
    LIST_REMOVE(run, session_link);
    run->session_id = 0;
    free_if_over(run);
}
