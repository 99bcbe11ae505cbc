/* Routing. Runs in the gateway, on paths that any client chooses. */
#include "gateway/routes.h"

#include "gateway/document_routes.h"
#include "gateway/job_routes.h"
#include "gateway/job_waits.h"
#include "gateway/queue_routes.h"
#include "gateway/run_routes.h"
#include "gateway/static_routes.h"
#include "gateway/status_routes.h"
#include "gateway/workflow_calls.h"

#include <microhttpd.h>
#include <unistr.h>

/* In a pattern, `?` is one segment and `+` is all the rest. */
static const struct Row {
    const char *method, *pattern;
    Route *serve; /* NULL: a worker answers, as `kind` and `role` say. */
    Audience audience;
    RequestKind kind;
    LispRole role;
} routes[] = {
    {"POST", "/run", .kind = REQUEST_RUN},
    {"POST", "/validate", .kind = REQUEST_VALIDATE},
    {"POST", "/compile", .kind = REQUEST_COMPILE},
    {"POST", "/audit", .kind = REQUEST_AUDIT},
    {"GET", "/capabilities", .kind = REQUEST_CAPABILITIES},
    {"GET", "/capabilities/langgraph", .serve = static_route_langgraph},
    {"POST", "/ptc/run", .kind = REQUEST_PTC, .role = LISP_PROGRAM},
    {"GET", "/ptc/run", .serve = run_route_ptc_health},
    {"POST", "/ptc/inspect", .kind = REQUEST_PTC, .role = LISP_INSPECT},
    {"POST", "/ptc/analysis", .kind = REQUEST_PTC, .role = LISP_ANALYSIS},

    {"POST", "/enqueue", .serve = job_route_enqueue},
    {"GET", "/result/?", .serve = job_route_result},
    {"GET", "/jobs", .serve = job_route_list},
    {"GET", "/jobs/?", .serve = job_route_result},
    {"DELETE", "/jobs/?", .serve = job_route_delete},
    {"POST", "/jobs/?/cancel", .serve = job_route_cancel},

    {"GET", "/workflows", .serve = workflow_route_list},
    {"PUT", "/workflows/?", .serve = workflow_route_put},
    {"GET", "/workflows/?", .serve = workflow_route_get},
    {"DELETE", "/workflows/?", .serve = workflow_route_delete},
    {"POST", "/workflows/?/token", .serve = workflow_route_issue_token},
    {"DELETE", "/workflows/?/token", .serve = workflow_route_revoke_token},
    {"POST", "/workflows/?/run", .serve = workflow_route_run, .audience = FOR_TENANT_OR_WORKFLOW},
    {"POST", "/workflows/?/enqueue", .serve = workflow_route_enqueue, .audience = FOR_TENANT_OR_WORKFLOW},
    {"GET", "/modules", .serve = module_route_list},
    {"PUT", "/modules/+", .serve = module_route_put},
    {"GET", "/modules/+", .serve = module_route_get},
    {"DELETE", "/modules/+", .serve = module_route_delete},

    {"GET", "/queues/?", .serve = queue_route_len},
    {"POST", "/queues/?", .serve = queue_route_put},
    {"POST", "/queues/?/get", .serve = queue_route_get},
    {"POST", "/queues/?/ack", .serve = queue_route_ack},

    {"GET", "/usage", .serve = status_route_usage},
    {"GET", "/health", .serve = status_route_health, .audience = FOR_ANYONE},
    {"GET", "/ready", .serve = status_route_ready, .audience = FOR_ANYONE},
    {"GET", "/console", .serve = static_route_console, .audience = FOR_ANYONE},
    {"GET", "/console/?", .serve = static_route_console, .audience = FOR_ANYONE},
    {"GET", "/metrics", .serve = status_route_metrics, .audience = FOR_OPERATOR},
};

static bool matches(Str pattern, Str path, Str *name)
{
    *name = STR("");
    while (pattern.len && path.len && !str_is(pattern, "+")) {
        Str expected = str_cut(&pattern, '/');
        Str segment = str_cut(&path, '/');
        if (str_is(expected, "?") && segment.len)
            *name = segment;
        else if (!str_equal(expected, segment))
            return false;
    }
    if (str_is(pattern, "+"))
        *name = path;
    return str_is(pattern, "+") ? path.len > 0 : pattern.len == 0 && path.len == 0;
}

/* `*path_is_known` is set if only the method is wrong. */
static const struct Row *find(const Exchange *exchange, Str *name, bool *path_is_known)
{
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    for (const struct Row *row = routes; row < routes + COUNT_OF(routes); row++) {
        if (!matches(str_from(row->pattern), str_from(exchange->path), name))
            continue;
        if (strcmp(row->method, method) == 0)
            return row;
        *path_is_known = true;
    }
    return NULL;
}

Audience routes_audience(const Exchange *exchange)
{
    const struct Row *row = find(exchange, &(Str){0}, &(bool){false});
    return row ? row->audience : FOR_TENANT;
}

void routes_serve(Exchange *exchange)
{
    Str name;
    bool path_is_known = false;
    const struct Row *row = find(exchange, &name, &path_is_known);
    if (!row) {
        exchange_refuse(exchange, path_is_known ? (Refusal){405, "METHOD_NOT_ALLOWED", "Method Not Allowed"}
                                                : exchange_not_found);
        return;
    }
    AUTO_FREE char *decoded = must(strndup(name.ptr, name.len));
    name = (Str){decoded, MHD_http_unescape(decoded)};
    if (u8_check((const uint8_t *)name.ptr, name.len) || strlen(decoded) != name.len)
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "The path is not UTF-8, or holds a NUL"});
    else if (row->serve)
        row->serve(exchange, name);
    else
        run_route_serve(exchange, row->kind, row->role);
}
