/* Handing requests to workers. Runs in the gateway, which does not look at their bodies. */
#include "gateway/run_routes.h"

#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "lib/options.h"

void exchange_relay_run(void *exchange, const RunReply *reply)
{
    if (reply->refusal.status)
        exchange_refuse(exchange, reply->refusal);
    else
        exchange_reply(exchange, reply->status, reply->json);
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

void run_route_serve(Exchange *exchange, RequestKind kind, LispRole role)
{
    if ((kind == REQUEST_PTC && !admit_lisp(exchange)) || !account_admit_rate(exchange))
        return;
    Run *run = run_new(exchange->account, kind, &exchange->body, exchange_relay_run, exchange);
    run->role = role;
    if (option_is_true(exchange_header(exchange, "Ainl-Stop-On-Disconnect")))
        exchange->run_to_stop = run;
    admission_submit(run);
}

void run_route_ptc_health(Exchange *exchange, Str name)
{
    (void)name;
    if (admit_lisp(exchange))
        exchange_reply(exchange, 200, STR("{\"status\":\"ok\"}"));
}
