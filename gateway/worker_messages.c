/* Listening to a worker. Runs in the gateway, and assumes that the request has compromised the worker. */
#include "gateway/worker_messages.h"

#include "gateway/admission.h"
#include "gateway/broker_link.h"
#include "gateway/pool.h"
#include "lib/json.h"

#include <ctype.h>

enum { MODULES_ASKED_MAX = 4096 };

/* Kept here, so that a run without calls never wakes the broker. The worker cannot take it back. */
static bool on_narrow(void *owner, Message *message)
{
    Worker *worker = owner;
    Run *run = worker->run;
    channel_set_phase(worker->channel, WORKER_COMPILING);
    if (!run->parent) /* A nested run keeps the root's HTTP options. */
        run->narrowing = message->head.narrowing;
    grant_narrow(&run->narrowing.grant, &message->head.narrowing.grant);
    grant_narrow(&run->grant, &run->narrowing.grant);
    buf_add(&run->options, message->body);
    run_on_narrowed(run);
    return !run->options.failed;
}

/* If the store cannot say, the run fails: a built-in module might take the place of the tenant's. */
static void on_module(void *context, CallStatus status, Str source)
{
    Run *run = context;
    Channel *channel = run->worker->channel;
    run->module_request = NULL;
    if (status != CALL_OK && status != CALL_NOT_FOUND) {
        run->disturbed = true;
        run_fail(run, "STORE_UNAVAILABLE", "the store could not be asked for a module; nothing ran");
    } else if (channel) {
        channel_set_phase(channel, WORKER_COMPILING);
        channel_send(channel, &(Message){.type = MSG_MODULE,
                                         .head.number = status == CALL_OK,
                                         .body = status == CALL_OK ? source : STR("")});
    }
}

static bool on_want_module(void *owner, Message *message)
{
    Worker *worker = owner;
    Run *run = worker->run;
    Gateway *gateway = run->account->gateway;
    if (!run->on_done || run->modules_asked++ >= MODULES_ASKED_MAX || channel_backlog_count(worker->channel))
        return false;
    channel_set_phase(worker->channel, WORKER_AWAITS_MODULE);
    run->module_request =
        store_ask(&gateway->store, run->account->tenant->data_key, STORE_DOCUMENT_GET,
                  FIELDS(FIELD_TEXT(STR("module")), FIELD_TEXT(message->body)), on_module, run);
    if (!run->module_request)
        on_module(run, gateway->has_store ? CALL_UNAVAILABLE : CALL_NOT_FOUND, STR(""));
    return true;
}

static bool on_want_broker(void *owner, Message *message)
{
    (void)message;
    Worker *worker = owner;
    Run *run = worker->run;
    channel_set_phase(worker->channel, WORKER_CALLING);
    if (!run_executes(run))
        return false;
    if (!run->on_done) /* It has been stopped, and has not heard yet. */
        return true;
    AUTO_CLOSE int session = broker_open_for_run(run);
    if (session < 0 || !channel_send(worker->channel, &(Message){.type = MSG_BROKER, .fds = {session}})) {
        run->disturbed = true;
        run_fail(run, ERR_INTERNAL, "the run could not be connected to the broker");
    }
    admission_settle(run);
    return true;
}

static bool is_code(Str code)
{
    for (size_t i = 0; i < code.len; i++)
        if (!isupper((unsigned char)code.ptr[i]) && code.ptr[i] != '_')
            return false;
    return code.len < CODE_SIZE;
}

static bool on_result(void *owner, Message *message)
{
    Worker *worker = owner;
    const ResultHead *result = &message->head.result;
    Error err;
    if (result->outcome < 0 || result->outcome >= OUTCOME_COUNT || !is_code(HEAD_TEXT(result->code)) ||
        !str_starts(message->body, "{") || !json_check(message->body, &err))
        return false;
    run_finish(worker->run, (Outcome)result->outcome, HEAD_TEXT(result->code), message->body);
    pool_hang_up(worker);
    return true;
}

const Handler worker_handlers[MSG_COUNT] = {
    [MSG_NARROW] = {on_narrow, WORKER_FRESH},
    [MSG_WANT_MODULE] = {on_want_module, WORKER_FRESH | WORKER_COMPILING},
    [MSG_WANT_BROKER] = {on_want_broker, WORKER_FRESH | WORKER_COMPILING},
    [MSG_RESULT] = {on_result, WORKER_FRESH | WORKER_COMPILING | WORKER_AWAITS_MODULE | WORKER_CALLING},
};
