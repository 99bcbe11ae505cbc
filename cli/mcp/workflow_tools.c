/* The tools that check and run workflows. An agent's source is only carried to a worker. */
#include "cli/mcp/tools.h"

#include "cli/fields.h"
#include "cli/line/narrowing.h"
#include "cli/mcp/request.h"
#include "cli/mcp/verdict.h"
#include "cli/workflow/workflow.h"
#include "lib/words.h"

static Value usable_adapters(Heap *heap, Value offered, Value granted)
{
    Value allowed = field(granted, "allowed_adapters");
    Value forbidden = field(field(granted, "policy"), "forbidden_adapters");
    Value usable = value_map(heap, 0);
    for (size_t i = 0; i < map_len(offered); i++) {
        Entry adapter = map_at(offered, i);
        Str name = value_str(adapter.key);
        if ((allowed.type == VALUE_NULL || list_has_text(allowed, name)) && !list_has_text(forbidden, name))
            map_set(heap, usable, adapter.key, adapter.value);
    }
    return usable;
}

/* The service's, less what the user's flags take away. */
static Value capabilities_of(const Session *session)
{
    Heap *heap = session->heap;
    Value reply =
        service_call(&session->service, (Request){.method = "GET", .path = "/capabilities"}, value_null());
    if (field(reply, "adapters").type != VALUE_MAP)
        return reply;
    Value granted = value_map(heap, 0);
    narrowing_add(session->invocation, granted);
    Value offered = value_map(heap, 1);
    field_copy(heap, offered, reply, "limits");
    Error err;
    if (!request_narrow(heap, granted, offered, &err))
        return service_failure(heap, &err);
    field_copy(heap, reply, granted, "limits");
    map_set_c(heap, reply, "adapters", usable_adapters(heap, field(reply, "adapters"), granted));
    map_set_c(heap, reply, "ok", value_bool(true));
    return reply;
}

Value tool_capabilities(const Session *session, Value arguments)
{
    (void)arguments;
    Heap *heap = session->heap;
    Value reply = capabilities_of(session);
    Value adapters = field(reply, "adapters");
    Value summaries = field_object(heap, field_object(heap, reply, "strict_summary"), "adapters");
    for (size_t i = 0; i < map_len(adapters); i++) {
        Value summary = value_map(heap, 2);
        field_copy(heap, summary, map_at(adapters, i).value, "support_tier");
        field_set_count(heap, summary, "verb_count", list_len(field(map_at(adapters, i).value, "verbs")));
        map_set(heap, summaries, map_at(adapters, i).key, summary);
    }
    map_set_c(heap, reply, "mcp_telemetry", session->call_counts);
    map_set_c(heap, reply, "mcp_resources", value_list(heap, 0));
    return reply;
}

/* The first warning that the workflow would be refused, or would fail for want of an adapter. */
static Value obstacle_in(Value diagnostics)
{
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Str code = field_text(list_at(diagnostics, i), "code");
        if (str_is(code, "AINL_ADAPTER_UNAVAILABLE") || str_starts(code, "POLICY_"))
            return field(list_at(diagnostics, i), "message");
    }
    return value_null();
}

static void add_readiness(const Session *session, Value reply)
{
    Heap *heap = session->heap;
    Value obstacle = obstacle_in(field(reply, "diagnostics"));
    Value missing = value_list(heap, 0);
    Value required = field(field(field(reply, "ir"), "execution_requirements"), "required_capabilities");
    Value usable = obstacle.type == VALUE_NULL ? value_null() : field(capabilities_of(session), "adapters");
    for (size_t i = 0; i < list_len(required); i++)
        if (usable.type == VALUE_MAP && !map_find(usable, value_str(list_at(required, i))))
            missing = list_append(heap, missing, list_at(required, i));
    map_set_c(heap, reply, "required_adapters", required);
    Value readiness = field_object(heap, reply, "runtime_readiness");
    map_set_c(heap, readiness, "ready", value_bool(obstacle.type == VALUE_NULL));
    map_set_c(heap, readiness, "reason", obstacle);
    map_set_c(heap, readiness, "missing_adapters", missing);
}

static Value submit(const Session *session, const char *route, Value arguments)
{
    Heap *heap = session->heap;
    Value request = value_null();
    Error err;
    if (!request_for_source(session, arguments, &request, &err) ||
        !request_narrow(heap, request, arguments, &err))
        return service_failure(heap, &err);
    field_copy(heap, request, arguments, "frame");
    field_copy(heap, request, arguments, "label");
    Value reply = workflow_send(&session->service, (Request){.method = "POST", .path = route}, request);
    field_copy(heap, reply, request, "strict");
    return reply;
}

Value tool_compile(const Session *session, Value arguments)
{
    Value reply = submit(session, "/compile", arguments);
    verdict_add(session->heap, reply, field(reply, "diagnostics"));
    if (field_is_true(reply, "ok"))
        add_readiness(session, reply);
    return reply;
}

/* Only the IR names the adapters that are required. */
Value tool_validate(const Session *session, Value arguments)
{
    Value reply = tool_compile(session, arguments);
    Value result = value_map(session->heap, 0);
    for (size_t i = 0; i < map_len(reply); i++)
        if (!text_among(value_str(map_at(reply, i).key), "ir frame_hints"))
            map_set(session->heap, result, map_at(reply, i).key, map_at(reply, i).value);
    return result;
}

Value tool_run(const Session *session, Value arguments)
{
    Value reply = submit(session, "/run", arguments);
    if (list_len(field(reply, "diagnostics")))
        verdict_add(session->heap, reply, field(reply, "diagnostics"));
    return reply;
}
