/* Health, readiness and totals. Runs in the gateway, and needs no other process to answer. */
#include "gateway/status_routes.h"

#include "gateway/pool.h"

void status_route_health(Exchange *exchange, Str name)
{
    (void)name;
    exchange_reply(exchange, 200, STR("{\"status\":\"ok\"}"));
}

void status_route_ready(Exchange *exchange, Str name)
{
    (void)name;
    const Gateway *gateway = exchange->gateway;
    bool workers = pool_can_serve(gateway);
    bool ready = workers && gateway->broker && (gateway->store.channel || !gateway->has_store);
    AUTO_JSON json_object *reply = document_new();
    document_set(reply, "ready", json_object_new_boolean(ready));
    document_set(reply, "worker_alive", json_object_new_boolean(workers));
    exchange_reply(exchange, ready ? 200 : 503, document_text(reply));
}

void status_route_metrics(Exchange *exchange, Str name)
{
    (void)name;
    const Gateway *gateway = exchange->gateway;
    const Totals *totals = &gateway->totals;
    int64_t waiting = 0;
    for (const Account *account = gateway->accounts; account->tenant; account++)
        waiting += account->lanes[0].waiting;
    AUTO_JSON json_object *reply = document_new();
    document_set_int(reply, "runs_total", totals->runs);
    document_set_int(reply, "failures_total", totals->failures);
    document_set(reply, "runs_per_sec_est",
                 json_object_new_double((double)totals->runs * 1000 /
                                        (double)max_i64(now_ms() - totals->started_ms, 1)));
    document_set_int(reply, "adapter_calls_total", totals->calls);
    document_set_int(reply, "running", gateway->admission.running[0]);
    document_set_int(reply, "queue_depth", waiting);
    exchange_reply(exchange, 200, document_text(reply));
}
