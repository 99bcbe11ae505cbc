/*
 * The record of each call: a line in the log, and a tally for /metrics. Runs in the broker. A reason is
 * always a word of ours, since a message can quote a workflow's values; of the result there is only a digest.
 */
#include "broker/lisp.h"

#include "lib/digest.h"
#include "lib/log.h"

static const struct {
    const char *name;
    bool is_denial;
} statuses[CALL_STATUS_COUNT + 1] = {
    [CALL_OK] = {"ok", false},
    [CALL_FAILED] = {"error", false},
    [CALL_BAD_ARGUMENTS] = {"bad_arguments", true},
    [CALL_DENIED] = {"denied", true},
    [CALL_OVER_QUOTA] = {"over_quota", true},
    [CALL_OVER_COUNT] = {"over_count", true},
    [CALL_OVER_TIME] = {"over_time", true},
    [CALL_NOT_FOUND] = {"not_found", false},
    [CALL_CONFLICT] = {"conflict", false},
    [CALL_UNAVAILABLE] = {"unavailable", false},
    [CALL_ABORTED] = {"aborted", false},
};

CallStatus call_denial(Call *call, const char *reason)
{
    open_call_of(call)->reason = reason;
    return CALL_DENIED;
}

static void tally(const OpenCall *open, bool is_denial, int64_t duration_us)
{
    if (!open->call.adapter || catalog_id(open->call.adapter) >= ADAPTER_PROVIDED_COUNT)
        return;
    CallTally *counts = &open->session->tallies[catalog_id(open->call.adapter)];
    counts->adapter = catalog_id(open->call.adapter);
    counts->denials += is_denial;
    histogram_observe(&counts->durations, duration_us);
}

void audit_call(const OpenCall *open, CallStatus status, Str result)
{
    const Session *session = open->session;
    int64_t duration_us = now_us() - open->started_us;
    const char *reason = open->reason ? open->reason : status == CALL_OK ? "" : statuses[status].name;
    bool has_digest = status == CALL_OK && call_is_charged(open);
    /* An adapter may hand the workflow a denial as its `ok: false`. */
    bool is_denial = statuses[status].is_denial || open->reason;
    tally(open, is_denial, duration_us);
    LOG_EVENT(LOG_ROUTINE, "adapter_call", LOG_TEXT("trace_id", session->trace_id),
              LOG_TEXT("tenant", session->tenant->name),
              LOG_TEXT("adapter", open->call.adapter ? open->call.adapter->name : ""),
              LOG_TEXT("verb", open->verb ? open->verb->name : ""), LOG_TEXT("host", open->host.text),
              LOG_TEXT("verdict", is_denial ? "deny" : "allow"), LOG_TEXT("status", statuses[status].name),
              LOG_TEXT("reason", reason),
              LOG_TEXT("result_hash", (has_digest ? sha256_of(result, STR("")) : (Sha256){""}).hex),
              LOG_NUMBER("duration_us", duration_us));
}
