/*
 * The tools for PTC. A program goes through the ptc_runner adapter, as a workflow's would, so the operator's
 * choice of runner and the user's flags hold for it. It travels as a variable, and is never spliced into
 * source.
 */
#include "cli/mcp/tools.h"

#include "cli/audit/audit.h"
#include "cli/fields.h"
#include "cli/input.h"
#include "cli/line/narrowing.h"
#include "cli/mcp/request.h"
#include "cli/mcp/verdict.h"
#include "cli/trace/export.h"

#define TRAJECTORY_ENDINGS ".jsonl"

/* The signature goes on the Call, where it judges the envelope and repeats nothing. */
static const char run_ir[] = "{\"ir_version\": \"1.0.0\", \"labels\": {"
                             "\"1\": {\"steps\": [{\"op\": \"Call\", \"label\": \"run\"}, {\"op\": \"J\", "
                             "\"var\": \"$_call_result\"}]},"
                             "\"run\": {\"steps\": [{\"op\": \"R\", \"adapter\": \"ptc_runner\", \"target\": "
                             "\"run\", \"out\": \"_envelope\","
                             " \"args\": [\"$_lisp\", \"$_signature\", \"$_subagent_budget\"]}, {\"op\": "
                             "\"J\", \"var\": \"$_envelope\"}]}}}";

static Value granted_request(const Session *session)
{
    Value request = value_map(session->heap, 0);
    narrowing_add(session->invocation, request);
    return request;
}

/* `{ok, result: envelope}`, or the run's failure. */
static Value envelope_of(const Session *session, Value request)
{
    Value reply = service_call(&session->service, (Request){.method = "POST", .path = "/run"}, request);
    if (!field_is_true(reply, "ok"))
        return reply;
    Value result = value_map(session->heap, 2);
    map_set_c(session->heap, result, "ok", value_bool(field_is_true(field(reply, "out"), "ok")));
    map_set_c(session->heap, result, "result", field(reply, "out"));
    return result;
}

static Value request_to_run(const Session *session, Value arguments)
{
    Heap *heap = session->heap;
    Value request = granted_request(session);
    Value ir = input_parse_built_in(heap, str_from(run_ir));
    if (field_text(arguments, "signature").len)
        field_copy(heap, list_at(field(field(field(ir, "labels"), "1"), "steps"), 0), arguments, "signature");
    map_set_c(heap, request, "ir", ir);
    Value frame = field_object(heap, request, "frame");
    field_copy_all(heap, frame, field(arguments, "context"));
    map_set_c(heap, frame, "_lisp", field(arguments, "lisp"));
    map_set_c(heap, frame, "_signature", field(arguments, "signature"));
    map_set_c(heap, frame, "_subagent_budget", field(arguments, "subagent_budget"));
    return request;
}

Value tool_ptc_run(const Session *session, Value arguments)
{
    Value request = request_to_run(session, arguments);
    for (size_t attempt = 1;; attempt++) {
        Value result = envelope_of(session, request);
        Value envelope = field(result, "result");
        bool fell_short = !field_is_true(envelope, "ok") || list_len(field(envelope, "signature_violations"));
        field_set_count(session->heap, result, "attempts", attempt);
        if (envelope.type != VALUE_MAP || !fell_short || attempt >= field_count(arguments, "max_attempts"))
            return result;
    }
}

Value tool_ptc_health_check(const Session *session, Value arguments)
{
    Heap *heap = session->heap;
    Value request = granted_request(session);
    field_set_text(heap, request, "code", "L1: R ptc_runner.HEALTH ->health J health");
    Value asked = value_map(heap, 1);
    map_set_c(heap, field_object(heap, asked, "adapters"), "http", arguments);
    Error err;
    return request_narrow(heap, request, asked, &err) ? envelope_of(session, request)
                                                      : service_failure(heap, &err);
}

static Value audit_workflow(const Session *session, Value arguments)
{
    Value request = value_null();
    Error err;
    return request_for_source(session, arguments, &request, &err) ? audit_source(&session->service, request)
                                                                  : service_failure(session->heap, &err);
}

Value tool_ptc_signature_check(const Session *session, Value arguments)
{
    Heap *heap = session->heap;
    Value report = audit_workflow(session, arguments);
    if (!field_is_true(report, "ok")) {
        verdict_add(heap, report, field(report, "diagnostics"));
        return report;
    }
    Value malformed = audit_bad_signatures(heap, report);
    Value result = value_map(heap, 0);
    map_set_c(heap, result, "ok", value_bool(list_len(malformed) == 0));
    field_set_count(heap, result, "count", map_len(field(report, "annotations")));
    field_copy(heap, result, report, "annotations");
    for (size_t i = 0; i < list_len(malformed); i++)
        field_set_text(heap, list_at(malformed, i), "severity", "error");
    verdict_add(heap, result, malformed);
    return result;
}

Value tool_ptc_audit(const Session *session, Value arguments)
{
    if (!map_find(arguments, STR("trace_jsonl")))
        return audit_workflow(session, arguments);
    Error err;
    error_set(&err, ERR_ARGUMENTS, "give either `trace_jsonl` or a workflow");
    bool is_alone = map_len(arguments) == 1U + (map_find(arguments, STR("strict")) != NULL);
    AUTO_FREE char *path = is_alone ? request_path(session, arguments, "trace_jsonl", &err) : NULL;
    AUTO_CLOSE int fd = path ? root_open_to_read(&session->root, path, TRAJECTORY_ENDINGS, &err) : -1;
    return fd < 0 ? service_failure(session->heap, &err) : audit_trajectory(session->heap, fd, path);
}

Value tool_trace_export(const Session *session, Value arguments)
{
    Error err;
    AUTO_FREE char *source = request_path(session, arguments, "trace_jsonl", &err);
    AUTO_FREE char *dest = source ? request_path(session, arguments, "output_jsonl", &err) : NULL;
    AUTO_CLOSE int source_fd =
        dest ? root_open_to_read(&session->root, source, TRAJECTORY_ENDINGS, &err) : -1;
    AUTO_CLOSE int dest_fd =
        source_fd >= 0 ? root_open_to_write(&session->root, dest, TRAJECTORY_ENDINGS, &err) : -1;
    return dest_fd < 0
               ? service_failure(session->heap, &err)
               : trace_export(session->heap, (NamedFile){source_fd, source}, (NamedFile){dest_fd, dest});
}
