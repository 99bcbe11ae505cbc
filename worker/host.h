/*
 * All that a run can do outside its own memory. The engine sees the world through this file alone;
 * behind it are two sockets, to the gateway and to the broker. If either breaks, the worker exits.
 */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"
#include "lib/value.h"
#include "messages/protocol.h"
#include "policy/grant.h"
#include "policy/inspection.h"

typedef struct Host {
    RequestKind kind;
    LispRole role;
    bool has_manifest; /* The operator has installed one, which the broker gives on request. */
    InspectionLevel inspection;
    const char *trace_id;
    int64_t started_us; /* On the now_us() clock. Time limits count from here. */
    Grant grant;
    Budget budget; /* Set from the grant. The request's handler supplies `on_spent`. */
    Heap heap;
    Value env;           /* The variables that the operator set for this tenant: a map of strings. A root. */
    Value withheld;      /* Paths that the context firewall removed so far: a list of strings. A root. */
    Value tools;         /* The names of the tools that a PTC-Lisp program may call: a list of strings. */
    AdapterSet unusable; /* Every call to these would fail, for lack of a store or a setting. */
    Buf listed_hosts;    /* The rules of the operator's HostList, if the request only checks. */
    Buf narrowed_hosts;  /* Those of the request's. */
    Buf overlay;         /* Until host_apply_overlay. */
    int broker_fd;       /* Opened by the first call. */
} Host;

/* Answers the request in `body`, and does not return. */
typedef void HostServe(Host *host, Buf *body);

/* A worker's whole life: waits for its one request, and has it served. */
noreturn void host_main(HostServe *serve);

/*
 * For a stored workflow: lays the caller's frame over the stored one, and sets the fields that the gateway
 * chose. Call it before reading any field of `request`.
 */
MUST_USE bool host_apply_overlay(Host *host, Value request, Error *err);

/* The source of the tenant's stored module at `path`, or null. Call it after host_narrow, before any call. */
Value host_stored_module(Host *host, Str path);

/*
 * Narrows the grant and budget for good, by the request's `policy`, `limits`, `allowed_adapters` and
 * `adapters`, and tells the gateway. Call it once, before compiling. Fails with ERR_BAD_REQUEST.
 */
MUST_USE bool host_narrow(Host *host, Value request, Error *err);

/* ERR_ADAPTER, for a call that was refused and not tried. Only its address tells it from any other. */
extern char err_denied[];

typedef struct {
    Str adapter;
    Str verb;
    Value args;          /* A list. */
    Value context;       /* The frame as a map if host_sends_frame says so, else null. */
    bool author_retries; /* A Retry covers this step, so the broker adds no attempts of its own. */
} HostCall;

/* Whether the call goes to a runner, which is sent the run's public variables and answers with an envelope.
 */
bool host_sends_frame(Str adapter, Str verb);

/* Asks the broker, and waits. Fails with ERR_ADAPTER, ERR_MAX_CALLS or ERR_MAX_TIME. Never collects garbage.
 */
MUST_USE bool host_call(Host *host, const HostCall *call, Value *result, Error *err);

typedef struct {
    const char *error_code; /* NULL if the call succeeded. */
    Value value;            /* The result, or the error's message. */
    int64_t duration_us;
} HostAnswer;

/*
 * The same for several calls, started in order with at most `at_once` under way. After one fails no more are
 * started, and those under way are waited for. Returns how many were started, each of which has its answer.
 */
size_t host_call_many(Host *host, const HostCall *calls, size_t count, size_t at_once, HostAnswer *answers);

/* Sleeps, but not beyond the deadline: there the budget's `on_spent` ends the run. */
void host_sleep(Host *host, int64_t duration_ms);

/*
 * Sends the HTTP reply's body, one JSON object of at most PAYLOAD_MAX_BYTES, and exits.
 * `code` is the failure's code for the operator's log, or "".
 */
noreturn void host_reply(Host *host, Outcome outcome, const char *code, Str body);
