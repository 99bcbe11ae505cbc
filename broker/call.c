/*
 * Deciding, starting and ending calls (also declared in adapters/call.h). Runs in the broker. This is the
 * check that counts: the worker's own, however early and complete, is only a courtesy to the author.
 */
#include "broker/broker.h"

#include "adapters/adapters.h"
#include "lib/log.h"
#include "policy/firewall.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define SCRATCH_MAX_BYTES                                                                                    \
    (384 * MIB) /* Enough for the densest call that fits in a message. One is in use at a time. */

static AdapterStart *const starts[ADAPTER_PROVIDED_COUNT] = {
    [ADAPTER_HTTP] = http_start,
    [ADAPTER_QUEUE] = queue_start,
    [ADAPTER_PTC_RUNNER] = ptc_runner_start,
};

static const char *const status_names[CALL_STATUS_COUNT] = {
    [CALL_OK] = "ok",
    [CALL_FAILED] = "error",
    [CALL_BAD_ARGUMENTS] = "bad_arguments",
    [CALL_DENIED] = "denied",
    [CALL_OVER_QUOTA] = "over_quota",
    [CALL_OVER_COUNT] = "over_count",
    [CALL_OVER_TIME] = "over_time",
};

void scratch_init(Scratch *scratch)
{
    *scratch = (Scratch){.budget = budget_of_bytes(SCRATCH_MAX_BYTES), .heap.budget = &scratch->budget};
}

void scratch_free(Scratch *scratch)
{
    heap_free(&scratch->heap);
}

/* Arguments and results are never logged. */
static void log_and_free(OpenCall *open, const char *status)
{
    Session *session = open->session;
    LOG_EVENT(LOG_ROUTINE, "adapter_call", LOG_TEXT("trace_id", session->trace_id),
              LOG_TEXT("tenant", session->tenant->name),
              LOG_TEXT("adapter", open->adapter ? open->adapter->name : ""),
              LOG_TEXT("verb", open->verb ? open->verb->name : ""), LOG_TEXT("host", open->host.text),
              LOG_TEXT("status", status), LOG_NUMBER("duration_us", now_us() - open->started_us));
    session->calls_open--;
    LIST_REMOVE(open, link);
    buf_free(&open->call.kept);
    buf_free(&open->withheld);
    free(open);
}

static void end(Call *call, CallStatus status, Str text)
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
    }
    channel_send(open->session->channel, &result);
    log_and_free(open, status_names[status]);
}

void call_succeed(Call *call, Str json)
{
    end(call, CALL_OK, json);
}

void call_succeed_with(Call *call, Value result)
{
    AUTO_BUF Buf json = {0};
    Error err;
    if (json_write(&json, result, JSON_NON_FINITE, &err))
        end(call, CALL_OK, buf_str(&json));
    else
        end(call, CALL_FAILED, str_from(err.message));
}

void call_fail(Call *call, CallStatus status, const char *format, ...)
{
    Error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    end(call, status, str_from(err.message));
}

void call_abort(OpenCall *call)
{
    if (call->abort)
        call->abort(call->work);
    log_and_free(call, "aborted");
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
    end(call, status, text);
}

static void forget_store_request(void *request)
{
    store_forget(request);
}

void call_store(Call *call, StoreOperation operation, const Field *fields, size_t count)
{
    OpenCall *open = open_call_of(call);
    Field all[FIELDS_MAX] = {FIELD_TEXT(str_from(open->session->tenant->name))};
    memcpy(all + 1, fields, count * sizeof *fields);
    open->abort = forget_store_request;
    open->work = store_ask(&open->session->broker->store, operation, all, count + 1, on_store_answer, call);
    if (!open->work)
        call_fail(call, CALL_FAILED, "the store is unavailable; nothing was changed");
}

/* On refusal it has ended the call. */
static bool admit(OpenCall *open, const CallHead *head)
{
    Session *session = open->session;
    Use use = {HEAD_TEXT(head->adapter), open->verb ? open->verb->effect : EFFECT_IO_WRITE};
    Error err;
    if (now_ms() > session->deadline_ms)
        call_fail(&open->call, CALL_OVER_TIME, "max_time_ms exceeded");
    else if (session->calls_made++ >= session->grant.limits[LIMIT_ADAPTER_CALLS])
        call_fail(&open->call, CALL_OVER_COUNT, "max_adapter_calls exceeded");
    else if (!grant_admits(&session->grant, use, &err))
        call_fail(&open->call, CALL_DENIED, "%s", err.message);
    else if (!open->verb)
        call_fail(&open->call, CALL_BAD_ARGUMENTS, "%.*s has no verb '%.*s'", STR_ARG(use.adapter),
                  STR_ARG(HEAD_TEXT(head->verb)));
    else
        return true;
    return false;
}

static void start(OpenCall *open, Str body)
{
    Call *call = &open->call;
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parts;
    Error err;
    if (!json_read(&scratch.heap, body, &parts, &err)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "the call cannot be read: %s", err.message);
        return;
    }
    call->heap = &scratch.heap;
    call->args = list_at(parts, 0);
    call->context = list_at(parts, 1);
    call->verb = (unsigned)(open->verb - open->adapter->verbs);
    call->settings =
        json_object_object_get(settings_get(&open->session->broker->settings, "broker"), open->adapter->name);
    if (list_len(call->args) < open->verb->min_args)
        call_fail(call, CALL_BAD_ARGUMENTS, "%s.%s needs at least %d argument(s)", open->adapter->name,
                  open->verb->name, open->verb->min_args);
    else
        starts[catalog_id(open->adapter)](call);
}

void call_begin(Session *session, const CallHead *head, Str body)
{
    OpenCall *open = must(malloc(sizeof *open));
    *open = (OpenCall){
        .call = {.tenant = session->tenant,
                 .narrowing = &session->narrowing,
                 .grant = &session->grant,
                 .author_retries = head->author_retries},
        .session = session,
        .id = head->id,
        .started_us = now_us(),
        .adapter = catalog_find(HEAD_TEXT(head->adapter)),
    };
    open->verb = open->adapter ? catalog_verb(open->adapter, HEAD_TEXT(head->verb)) : NULL;
    LIST_INSERT_HEAD(&session->calls, open, link);
    session->calls_open++;
    if (admit(open, head))
        start(open, body);
}
