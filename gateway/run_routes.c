/* Handing requests to workers. Runs in the gateway, which does not look at their bodies. */
#include "gateway/run_routes.h"

#include "gateway/accounts.h"
#include "gateway/admission.h"

void exchange_relay_run(void *exchange, const RunReply *reply)
{
    if (reply->refusal.status)
        exchange_refuse(exchange, reply->refusal);
    else
        exchange_reply(exchange, reply->status, reply->json);
}

static void serve_by_worker(Exchange *exchange, RequestKind kind)
{
    if (account_admit_rate(exchange))
        admission_submit(run_new(exchange->account, kind, &exchange->body, exchange_relay_run, exchange));
}

void run_route_run(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_RUN);
}

void run_route_validate(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_VALIDATE);
}

void run_route_compile(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_COMPILE);
}

void run_route_audit(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_AUDIT);
}

void run_route_capabilities(Exchange *exchange, Str name)
{
    (void)name;
    serve_by_worker(exchange, REQUEST_CAPABILITIES);
}

/* False, having refused the request, unless the tenant may use ptc_runner. */
static bool admit_lisp(Exchange *exchange)
{
    Error err;
    if (grant_admits(&exchange->account->tenant->grant, (Use){STR("ptc_runner"), EFFECT_IO_WRITE}, &err))
        return true;
    exchange_refuse(exchange, (Refusal){403, "POLICY_VIOLATION", err.message});
    return false;
}

static void serve_lisp(Exchange *exchange, LispRole role)
{
    if (!admit_lisp(exchange) || !account_admit_rate(exchange))
        return;
    Run *run = run_new(exchange->account, REQUEST_PTC, &exchange->body, exchange_relay_run, exchange);
    run->role = role;
    admission_submit(run);
}

void run_route_ptc(Exchange *exchange, Str name)
{
    (void)name;
    serve_lisp(exchange, LISP_PROGRAM);
}

void run_route_ptc_inspect(Exchange *exchange, Str name)
{
    (void)name;
    serve_lisp(exchange, LISP_INSPECT);
}

void run_route_ptc_analysis(Exchange *exchange, Str name)
{
    (void)name;
    serve_lisp(exchange, LISP_ANALYSIS);
}

void run_route_ptc_health(Exchange *exchange, Str name)
{
    (void)name;
    if (admit_lisp(exchange))
        exchange_reply(exchange, 200, STR("{\"status\":\"ok\"}"));
}
