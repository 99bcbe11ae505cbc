/* Routing, and the endpoints that are served by a worker or need nothing. Runs in the gateway. */
#include "gateway/routes.h"

#include "gateway/admission.h"
#include "gateway/pool.h"
#include "gateway/queue_routes.h"

#include <microhttpd.h>
#include <unistr.h>

static void on_run_done(void *exchange, const RunReply *reply)
{
    if (reply->refusal.status)
        exchange_refuse(exchange, reply->refusal);
    else
        exchange_reply(exchange, reply->status, reply->json);
}

/* The body is not looked at here. Only the worker parses it. */
static void serve_by_worker(Exchange *exchange, RequestKind kind)
{
    admission_submit(
        run_new(exchange->gateway, exchange->account, kind, &exchange->body, on_run_done, exchange));
}

static void serve_run(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_RUN);
}

static void serve_validate(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_VALIDATE);
}

static void serve_compile(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_COMPILE);
}

static void serve_ptc(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_PTC);
}

static void serve_capabilities(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_CAPABILITIES);
}

static void serve_health(Exchange *exchange, Str name)
{
    (void)name;
    exchange_reply(exchange, 200, STR("{\"status\":\"ok\"}"));
}

static void serve_ready(Exchange *exchange, Str name)
{
    (void)name;
    bool workers = pool_can_serve(exchange->gateway);
    bool ready = workers && exchange->gateway->broker;
    AUTO_JSON json_object *reply = document_new();
    document_set(reply, "ready", json_object_new_boolean(ready));
    document_set(reply, "worker_alive", json_object_new_boolean(workers));
    exchange_reply(exchange, ready ? 200 : 503, document_text(reply));
}

static const struct {
    const char *method, *pattern;
    Route *serve;
} routes[] = {
    {"POST", "/run", serve_run},
    {"POST", "/validate", serve_validate},
    {"POST", "/compile", serve_compile},
    {"POST", "/ptc/run", serve_ptc},
    {"GET", "/capabilities", serve_capabilities},
    {"GET", "/health", serve_health},
    {"GET", "/ready", serve_ready},
    {"GET", "/queues/*", queue_route_len},
    {"POST", "/queues/*", queue_route_put},
    {"POST", "/queues/*/get", queue_route_get},
    {"POST", "/queues/*/ack", queue_route_ack},
};

static bool matches(Str pattern, Str path, Str *name)
{
    while (pattern.len && path.len) {
        Str expected = str_cut(&pattern, '/');
        Str segment = str_cut(&path, '/');
        if (str_is(expected, "*") && segment.len)
            *name = segment;
        else if (!str_equal(expected, segment))
            return false;
    }
    return pattern.len == 0 && path.len == 0;
}

void routes_serve(Exchange *exchange)
{
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    Refusal refusal = {404, "NOT_FOUND", "Not Found"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        Str name = STR("");
        if (!matches(str_from(routes[i].pattern), str_from(exchange->path), &name))
            continue;
        if (strcmp(routes[i].method, method) == 0) {
            AUTO_FREE char *decoded = must(strndup(name.ptr, name.len));
            name = (Str){decoded, MHD_http_unescape(decoded)};
            if (u8_check((const uint8_t *)name.ptr, name.len))
                exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "The path is not UTF-8"});
            else
                routes[i].serve(exchange, name);
            return;
        }
        refusal = (Refusal){405, "METHOD_NOT_ALLOWED", "Method Not Allowed"};
    }
    exchange_refuse(exchange, refusal);
}
