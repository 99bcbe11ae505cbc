/* Health, readiness, metrics and usage. Runs in the gateway. */
#include "gateway/status_routes.h"

#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/metrics_formats.h"
#include "gateway/pool.h"
#include "gateway/store_link.h"

void status_route_health(Exchange *exchange, Str name)
{
    (void)name;
    exchange_reply(exchange, 200, STR("{\"status\":\"ok\"}"));
}

/* NULL if a run could be served. */
static const char *obstacle(const Gateway *gateway)
{
    return gateway->is_draining         ? "shutting down"
           : !pool_can_serve(gateway)   ? "no worker can be started"
           : admission_is_full(gateway) ? "every worker is busy, or memory is short"
           : !gateway->broker           ? "the broker is down"
           : gateway->has_store && (!gateway->store.channel || gateway->store_is_failing)
               ? "the store is down"
               : NULL;
}

void status_route_ready(Exchange *exchange, Str name)
{
    (void)name;
    const char *reason = obstacle(exchange->gateway);
    AUTO_JSON json_object *reply = document_new();
    document_set(reply, "ready", json_object_new_boolean(!reason));
    document_set(reply, "worker_alive", json_object_new_boolean(pool_can_serve(exchange->gateway)));
    if (reason)
        document_set_text(reply, "reason", str_from(reason));
    exchange_reply(exchange, reason ? 503 : 200, document_text(reply));
}

static void take_gauges(Gateway *gateway)
{
    for (Series **series = gateway->metrics.series; *series; series++)
        (*series)->running = (*series)->waiting = (*series)->queued_jobs = 0;
    for (Account *account = gateway->accounts; account->tenant; account++) {
        const Lane *lane = &account->lanes[0];
        if (!lane->running && !lane->waiting && !account->jobs_queued)
            continue;
        Series *series = metrics_series(account);
        series->running += (uint64_t)lane->running;
        series->waiting += (uint64_t)lane->waiting;
        series->queued_jobs += (uint64_t)account->jobs_queued;
    }
}

void status_route_metrics(Exchange *exchange, Str name)
{
    (void)name;
    Gateway *gateway = exchange->gateway;
    const char *accepted = exchange_header(exchange, "Accept");
    take_gauges(gateway);
    if (accepted && strcasestr(accepted, "application/json")) {
        AUTO_JSON json_object *reply = metrics_as_json(&gateway->metrics);
        exchange_reply(exchange, 200, document_text(reply));
        return;
    }
    AUTO_BUF Buf text = {0};
    metrics_write_text(&text, gateway, !obstacle(gateway));
    exchange_reply_as(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", buf_str(&text));
}

static void on_totals(void *context, CallStatus status, Str totals)
{
    Exchange *exchange = context;
    const Account *account = exchange->account;
    Error err;
    AUTO_JSON json_object *reply = status == CALL_OK ? document_parse(totals, &err) : NULL;
    if (!reply) {
        exchange_refuse_for(exchange, CALL_UNAVAILABLE, totals);
        return;
    }
    document_set_text(reply, "tenant", str_from(account->tenant->name));
    document_set_int(reply, "running", account->lanes[0].running);
    document_set_int(reply, "waiting", account->lanes[0].waiting);
    json_object *quotas = document_set(reply, "quota", document_new());
    for (Quota quota = 0; quota < QUOTA_COUNT; quota++)
        if (account->tenant->quotas[quota] != LIMIT_NONE)
            document_set_int(quotas, quota_names[quota], account->tenant->quotas[quota]);
    exchange_reply(exchange, 200, document_text(reply));
}

void status_route_usage(Exchange *exchange, Str name)
{
    (void)name;
    if (!account_save_usage(exchange->account, on_totals, exchange))
        exchange_refuse(exchange, store_absence(exchange->gateway));
}
