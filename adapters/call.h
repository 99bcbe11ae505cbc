/*
 * What an adapter is given, and what it may ask for. Adapters run in the broker, which implements this file:
 * by the time one starts, the grant has admitted the call, and it reaches the world only through what is
 * here.
 */
#pragma once

#include "lib/json.h"
#include "messages/store.h"
#include "policy/tenant.h"

/* What the memory adapter reports of the run so far. */
typedef struct {
    int64_t reads, writes, pruned;
} MemoryCounts;

typedef struct Call {
    const Tenant *tenant;
    const Adapter *adapter;
    unsigned verb;         /* A row of the adapter's verbs. */
    json_object *settings; /* The operator's, under each adapter's name. */
    const Narrowing *narrowing;
    const Grant *grant;
    Value options; /* The request's, for this adapter. */
    MemoryCounts *memory_counts;
    bool author_retries;

    /* These last only until the adapter's start function returns. */
    Heap *heap;
    Value args, context;

    Buf kept; /* For what the adapter needs after that. Freed with the call. */
} Call;

/* Every call ends in one of these, at once or from a callback, and is then gone. */
void call_succeed(Call *call, Str json);
void call_succeed_with(Call *call, Value result);
PRINTF_LIKE(3, 4) void call_fail(Call *call, CallStatus status, const char *format, ...);

/* Gives CALL_DENIED, and notes for the audit log the one word that says why. */
CallStatus call_denial(Call *call, const char *reason);

static inline Value call_arg(const Call *call, size_t index)
{
    return list_at(call->args, index);
}

/*
 * Writes `value` as JSON, less its private keys. With a `root` for their paths, removals are reported to the
 * author and the tenant's pass_keys apply; without one, neither. On failure it has ended the call.
 */
MUST_USE bool call_write_public(Call *call, Value value, const char *root, unsigned style, Buf *out);

/* Writes `value` as compact JSON, private keys and all, for the tenant's own state. On failure it has ended
 * the call. */
MUST_USE bool call_write_whole(Call *call, Value value, Buf *out);

/* A number of seconds, in milliseconds. Null leaves `*ms` alone. On failure it has ended the call. */
MUST_USE bool call_read_seconds(Call *call, Value seconds, const char *name, int64_t *ms);

/* A heap for reading a reply in a callback. */
typedef struct {
    Budget budget;
    Heap heap;
} Scratch;

void scratch_init(Scratch *scratch);
void scratch_free(Scratch *scratch);

/* HTTP. Everything in a request is copied. */

typedef struct {
    HttpVerb verb;
    Str url;
    Value headers;            /* The author's: a map, or null. */
    const char *content_type; /* Unless the author gave one. NULL if there is no body. */
    Str body;
    int64_t timeout_ms;
    bool operators; /* The operator named this URL, so it need not be on the tenant's list. */
    bool to_model;  /* It carries the model's key, in place of the tenant's secrets. */
} HttpRequest;

typedef struct {
    CallStatus outcome; /* Anything but CALL_OK means that there is only `problem`. */
    const char *problem;
    int status;
    Str headers; /* A JSON object, with names in lower case. */
    Str content_type;
    Str body;
} HttpResponse;

typedef void HttpDone(Call *call, const HttpResponse *response);
void call_http(Call *call, const HttpRequest *request, HttpDone *done);

/* The operator's runner command. */

typedef struct {
    int exit_status;     /* Negative for a signal. */
    const char *problem; /* NULL if it ran to its end. */
    Str output, errors;
} CommandResult;

typedef void CommandDone(Call *call, const CommandResult *result);
void call_command(Call *call, Str input, CommandDone *done);

/* The store, as this call's tenant. With no `done`, its answer ends the call; with one, only a failure does.
 */
typedef void CallStoreDone(Call *call, Str json);
void call_store(Call *call, StoreOperation operation, const Field *fields, size_t count, CallStoreDone *done);

static inline Field call_quota(const Call *call)
{
    return FIELD_NUMBER(call->tenant->quotas[QUOTA_STORAGE_BYTES]);
}

/* Hands the call as it is to the tenant's helper, whose answer ends it. */
void call_folder(Call *call);

/*
 * A fresh worker below this call's run, under its grant and deadline: PTC-Lisp with `body` as the request, or
 * a stored `workflow` with `body` as its overlay. `reply` is JSON, and `status` is what HTTP would have
 * given.
 */
typedef void NestedDone(Call *call, int status, Str reply);
void call_nested(Call *call, Str workflow, Str body, NestedDone *done);
