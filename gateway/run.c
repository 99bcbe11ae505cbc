/* Talking to a worker. Runs in the gateway, and assumes that the worker is compromised once it has the
 * request. */
#include "gateway/run.h"

#include "gateway/admission.h"
#include "gateway/broker_link.h"
#include "gateway/pool.h"
#include "lib/json.h"
#include "lib/log.h"

#include <ctype.h>
#include <sys/wait.h>

enum {
    WATCH_AFTER_MS = 5, /* A run that ends sooner never troubles the supervisor. */
    BACKSTOP_MS = 100,  /* After the supervisor should have killed a worker, we answer without it. */
};

/* What a worker has said so far. It may narrow first, then ask for the broker once, and must end with a
 * result. */
enum { FRESH = 1 << 0, NARROWED = 1 << 1, CALLING = 1 << 2 };

static const struct {
    unsigned status;
    const char *event;
} outcomes[OUTCOME_COUNT] = {
    [OUTCOME_OK] = {200, "run_complete"},         [OUTCOME_FAILED] = {200, "run_failed"},
    [OUTCOME_REFUSED] = {403, "policy_rejected"}, [OUTCOME_UNREADABLE] = {400, "run_failed"},
    [OUTCOME_INVALID] = {422, "run_failed"},
};

static void answer(Run *run, const RunReply *reply)
{
    RunDone *on_done = run->on_done;
    run->on_done = NULL;
    on_done(run->context, reply);
}

static void run_free(Run *run)
{
    event_free(run->timer);
    buf_free(&run->request);
    buf_free(&run->narrowed_hosts);
    free(run);
}

void run_refuse(Run *run, Refusal refusal)
{
    answer(run, &(RunReply){.refusal = refusal});
    run_free(run);
}

/* The worker has had its say. If it does not now exit by itself, the timer has it killed. */
static void finish(Run *run, Outcome outcome, Str code, Str json)
{
    int64_t duration_us = now_us() - run->started_us;
    answer(run, &(RunReply){.status = outcomes[outcome].status, .json = json});
    if (run->kind == REQUEST_RUN)
        LOG_EVENT(LOG_ROUTINE, outcomes[outcome].event, LOG_TEXT("trace_id", run->trace_id.text),
                  LOG_TEXT("tenant", run->account->tenant->name), {"code", code, 0},
                  LOG_NUMBER("duration_us", duration_us));
    timer_start(run->timer, WATCH_AFTER_MS);
}

/* For a run whose worker could not give its own answer. */
static void fail(Run *run, const char *code, const char *message)
{
    AUTO_JSON json_object *reply = document_new();
    document_set(reply, "ok", json_object_new_boolean(false));
    document_set_text(reply, "trace_id", str_from(run->trace_id.text));
    document_set_text(reply, "error", str_from(message));
    json_object *structured = document_set(reply, "error_structured", document_new());
    document_set_text(structured, "code", str_from(code));
    document_set_text(structured, "message", str_from(message));
    document_set(structured, "data", document_new());
    finish(run, OUTCOME_FAILED, str_from(code), document_text(reply));
}

static int64_t kill_at_ms(const Run *run)
{
    return run_deadline_ms(run->started_us, &run->grant) + DEADLINE_GRACE_MS;
}

static void on_timer(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Run *run = context;
    if (!run->worker) {
        admission_give_up(run);
    } else if (!run->on_done) {
        pool_watch(run->worker, 0, 0);
    } else if (now_ms() >= kill_at_ms(run)) {
        fail(run, ERR_MAX_TIME, "max_time_ms exceeded");
    } else {
        if (!run->watched)
            pool_watch(run->worker, kill_at_ms(run), run_memory_ceiling(&run->grant));
        run->watched = true;
        timer_start(run->timer, kill_at_ms(run) + BACKSTOP_MS - now_ms());
    }
}

Run *run_new(Gateway *gateway, Account *account, RequestKind kind, Buf *request, RunDone *on_done,
             void *context)
{
    Run *run = must(malloc(sizeof *run));
    *run = (Run){
        .gateway = gateway,
        .account = account,
        .kind = kind,
        .trace_id = uuid_new(),
        .request = *request,
        .on_done = on_done,
        .context = context,
        .timer = must(evtimer_new(gateway->loop, on_timer, run)),
        .grant = kind == REQUEST_CAPABILITIES ? broker_usable_grant(gateway, account->tenant)
                                              : account->tenant->grant,
        .narrowing = narrowing_default(),
    };
    *request = (Buf){.budget = request->budget};
    return run;
}

bool run_start(Run *run, Worker *worker)
{
    run->started_us = now_us();
    Message message = {
        .type = MSG_RUN,
        .head.run = {.kind = run->kind,
                     .started_us = run->started_us,
                     .env_bytes = (int64_t)run->account->env.len,
                     .grant = run->grant},
        .body = buf_str(&run->request),
        .tail = run->account->env,
    };
    memcpy(message.head.run.trace_id, run->trace_id.text, sizeof run->trace_id.text);
    if (!channel_send(worker->channel, &message))
        return false;
    channel_set_phase(worker->channel, FRESH);
    worker->run = run;
    run->worker = worker;
    buf_free(&run->request);
    timer_start(run->timer, WATCH_AFTER_MS);
    if (run->kind == REQUEST_RUN)
        LOG_EVENT(LOG_ROUTINE, "run_start", LOG_TEXT("trace_id", run->trace_id.text),
                  LOG_TEXT("tenant", run->account->tenant->name));
    return true;
}

/* Kept here, not by the broker, so that a run without calls never wakes it. The worker cannot take it back.
 */
static bool on_narrow(void *owner, Message *message)
{
    Worker *worker = owner;
    Run *run = worker->run;
    channel_set_phase(worker->channel, NARROWED);
    run->narrowing = message->head.narrowing;
    buf_add(&run->narrowed_hosts, message->body);
    grant_narrow(&run->grant, &run->narrowing.grant);
    if (run->watched && run->on_done)
        timer_start(run->timer, kill_at_ms(run) - now_ms());
    return !run->narrowed_hosts.failed;
}

static bool on_want_broker(void *owner, Message *message)
{
    (void)message;
    Worker *worker = owner;
    Run *run = worker->run;
    channel_set_phase(worker->channel, CALLING);
    if (run->kind != REQUEST_RUN || !run->on_done)
        return false;
    AUTO_CLOSE int session =
        broker_open_session(run->gateway, run->account->tenant, &run->trace_id, run->started_us,
                            &run->narrowing, buf_str(&run->narrowed_hosts));
    if (session < 0 || !channel_send(worker->channel, &(Message){.type = MSG_BROKER, .fds = {session}}))
        fail(run, ERR_INTERNAL, "the run could not be connected to the broker");
    return true;
}

static bool is_code(Str code)
{
    for (size_t i = 0; i < code.len; i++)
        if (!isupper((unsigned char)code.ptr[i]) && code.ptr[i] != '_')
            return false;
    return true;
}

static bool on_result(void *owner, Message *message)
{
    Worker *worker = owner;
    const ResultHead *result = &message->head.result;
    Error err;
    if (result->outcome < 0 || result->outcome >= OUTCOME_COUNT || !is_code(HEAD_TEXT(result->code)) ||
        !str_starts(message->body, "{") || !json_check(message->body, &err))
        return false;
    if (worker->run->on_done)
        finish(worker->run, (Outcome)result->outcome, HEAD_TEXT(result->code), message->body);
    pool_hang_up(worker);
    return true;
}

const Handler run_handlers[MSG_COUNT] = {
    [MSG_NARROW] = {on_narrow, FRESH},
    [MSG_WANT_BROKER] = {on_want_broker, FRESH | NARROWED},
    [MSG_RESULT] = {on_result, FRESH | NARROWED | CALLING},
};

void run_on_bad_message(Run *run)
{
    LOG_EVENT(LOG_TROUBLE, "worker_misbehaved", LOG_TEXT("trace_id", run->trace_id.text),
              LOG_TEXT("tenant", run->account->tenant->name));
    if (run->on_done)
        fail(run, "WORKER_PROTOCOL", "the worker sent a malformed message and was killed");
}

static void explain_death(Run *run, int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    if (number == SIGSYS)
        fail(run, "SANDBOX_VIOLATION", "the worker made a forbidden system call and was killed");
    else if (number == SIGNAL_OVER_MEMORY)
        fail(run, ERR_MAX_MEMORY, "max_memory_bytes exceeded");
    else if (number == SIGNAL_HOST_MEMORY)
        fail(run, "HOST_OUT_OF_MEMORY", "the service ran short of memory, and this run was the largest");
    else if (now_ms() >= run_deadline_ms(run->started_us, &run->grant))
        fail(run, ERR_MAX_TIME, "max_time_ms exceeded");
    else
        fail(run, "WORKER_LOST",
             "the worker ended without a result; its calls so far may have had their effects");
}

void run_on_worker_gone(Run *run, int wait_status)
{
    if (run->on_done)
        explain_death(run, wait_status);
    Gateway *gateway = run->gateway;
    Account *account = run->account;
    run_free(run);
    admission_release(gateway, account);
}
