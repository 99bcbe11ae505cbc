/* Ending calls, and what adapters share (declared in adapters/call.h and broker.h). Runs in the broker. */
#include "broker/broker.h"

#include "policy/firewall.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* Enough for the densest call that fits in a message. One is in use at a time. */
#define SCRATCH_MAX_BYTES (384 * MIB)

void scratch_init(Scratch *scratch)
{
    *scratch = (Scratch){.budget = budget_of_bytes(SCRATCH_MAX_BYTES), .heap.budget = &scratch->budget};
}

void scratch_free(Scratch *scratch)
{
    heap_free(&scratch->heap);
}

static void audit_and_free(OpenCall *open, CallStatus status, Str result)
{
    audit_call(open, status, result);
    open->session->calls_open--;
    budget_account(&open->session->share->memory, open->charged_bytes, 0);
    LIST_REMOVE(open, link);
    buf_free(&open->call.kept);
    buf_free(&open->withheld);
    free(open);
}

void call_end(Call *call, CallStatus status, Str text)
{
    OpenCall *open = open_call_of(call);
    Message result = {
        .type = MSG_CALL_RESULT,
        .head.status = {.id = open->id, .status = status, .tail_bytes = (int64_t)open->withheld.len},
        .body = text,
        .tail = buf_str(&open->withheld),
    };
    if (text.len + open->withheld.len > PAYLOAD_MAX_BYTES) {
        result.head.status.status = CALL_FAILED;
        result.body = STR("the adapter's result is too large");
    } else if (!share_has_room(open->session->share, text.len)) {
        result.head.status.status = CALL_FAILED;
        result.body = STR("the call was made, but this tenant has too much in flight to be given its result");
    }
    open->session->root->call_bytes += (int64_t)text.len;
    open->session->root->disturbed |= status == CALL_UNAVAILABLE;
    channel_send(open->session->channel, &result);
    audit_and_free(open, (CallStatus)result.head.status.status, text);
}

void call_succeed(Call *call, Str json)
{
    call_end(call, CALL_OK, json);
}

void call_succeed_with(Call *call, Value result)
{
    AUTO_BUF Buf json = {0};
    Error err;
    if (json_write(&json, result, JSON_NON_FINITE, &err))
        call_end(call, CALL_OK, buf_str(&json));
    else
        call_end(call, CALL_FAILED, str_from(err.message));
}

void call_fail(Call *call, CallStatus status, const char *format, ...)
{
    Error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    call_end(call, status, str_from(err.message));
}

void call_abort(OpenCall *call)
{
    turn_cancel(&call->turn);
    if (call->abort)
        call->abort(call->work);
    audit_and_free(call, CALL_ABORTED, STR(""));
}

bool call_write_public(Call *call, Value value, const char *root, unsigned style, Buf *out)
{
    Firewall firewall = {.heap = call->heap};
    if (root) {
        firewall.pass_keys = &call->tenant->pass_keys;
        firewall.withheld = value_list(call->heap, 0);
    }
    bool removed = firewall_filter(&firewall, &value, root);
    Error err;
    error_set(&err, ERR_ADAPTER, "the call's data is too large");
    if (!call->heap->budget->spent && json_write(out, value, style, &err) &&
        (!root || !removed ||
         json_write(&open_call_of(call)->withheld, firewall.withheld, JSON_COMPACT, &err)))
        return true;
    call_fail(call, CALL_BAD_ARGUMENTS, "%s", err.message);
    return false;
}

bool call_write_whole(Call *call, Value value, Buf *out)
{
    Error err;
    if (json_write(out, value, JSON_NON_FINITE, &err))
        return true;
    call_fail(call, CALL_BAD_ARGUMENTS, "%s", err.message);
    return false;
}

/* A quoted "5" will do, since a frame's or a template's numbers often come as text. */
bool call_read_seconds(Call *call, Value seconds, const char *name, int64_t *ms)
{
    Error err;
    if (seconds.type == VALUE_NULL)
        return true;
    if (seconds.type == VALUE_STRING && !json_read(call->heap, value_str(seconds), &seconds, &err))
        seconds = value_null();
    double real = seconds.type == VALUE_INT     ? (double)seconds.integer
                  : seconds.type == VALUE_FLOAT ? seconds.real
                                                : NAN;
    if (!(real >= 0)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "%s must be a number of seconds, zero or more", name);
        return false;
    }
    *ms = (int64_t)fmin(ceil(real * 1000), 0x1p53);
    return true;
}

static void on_store_answer(void *call, CallStatus status, Str text)
{
    OpenCall *open = call;
    open->abort = NULL;
    if (status == CALL_OK && open->store_done)
        open->store_done(call, text);
    else
        call_end(call, status, text);
}

static void forget_store_request(void *request)
{
    store_forget(request);
}

void call_store(Call *call, StoreOperation operation, const Field *fields, size_t count, CallStoreDone *done)
{
    OpenCall *open = open_call_of(call);
    open->store_done = done;
    open->abort = forget_store_request;
    open->work = store_ask(&open->session->broker->store, call->tenant->data_key, operation, fields, count,
                           on_store_answer, call);
    if (!open->work && open->session->broker->store.channel)
        call_fail(call, CALL_FAILED, "this tenant has too much waiting for the store; nothing was changed");
    else if (!open->work)
        call_fail(call, CALL_UNAVAILABLE, "the store is unavailable; nothing was changed");
}
