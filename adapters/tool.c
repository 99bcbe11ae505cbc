/* PTC-Lisp's tools: a JSON file, a URL or a stored workflow that the operator has declared for the tenant. */
#include "adapters/adapters.h"

static bool same_scalar(Value a, Value b)
{
    if (a.type == VALUE_INT && b.type == VALUE_FLOAT)
        return (double)a.integer == b.real;
    if (a.type != b.type)
        return a.type == VALUE_FLOAT && b.type == VALUE_INT && same_scalar(b, a);
    return a.type == VALUE_BOOL  ? a.boolean == b.boolean
           : a.type == VALUE_INT ? a.integer == b.integer
           : a.type == VALUE_FLOAT
               ? a.real == b.real
               : a.type != VALUE_LIST && a.type != VALUE_MAP && str_equal(value_str(a), value_str(b));
}

static bool has_field(Value rows, Str name)
{
    for (size_t i = 0; i < list_len(rows); i++)
        if (map_find(list_at(rows, i), name))
            return true;
    return false;
}

static Value rows_with(Heap *heap, Value rows, Entry wanted)
{
    Value kept = value_list(heap, 0);
    for (size_t i = 0; i < list_len(rows); i++) {
        const Value *field = map_find(list_at(rows, i), value_str(wanted.key));
        if (field && same_scalar(*field, wanted.value))
            kept = list_append(heap, kept, list_at(rows, i));
    }
    return kept;
}

/* An argument that no row of the file has a field for is an error, so that a misspelt one is noticed. */
static void select_rows(Call *call, Value all, Value arguments)
{
    Value rows = all;
    for (size_t i = 0; i < map_len(arguments) && list_len(rows); i++) {
        Entry wanted = map_at(arguments, i);
        if (!has_field(all, value_str(wanted.key))) {
            call_fail(call, CALL_BAD_ARGUMENTS,
                      "this tool's arguments select rows by their fields, and no row has '%.*s'",
                      STR_ARG(value_str(wanted.key)));
            return;
        }
        rows = rows_with(call->heap, rows, wanted);
    }
    call_succeed_with(call, rows);
}

static void read_file(Call *call, Str json, Value arguments)
{
    enum { FILTERS_MAX = 16 };
    Value rows;
    Error err;
    if (map_len(arguments) == 0 || !str_starts(str_trim(json), "["))
        call_succeed(call, json);
    else if (map_len(arguments) > FILTERS_MAX)
        call_fail(call, CALL_BAD_ARGUMENTS, "this tool takes at most %d arguments", FILTERS_MAX);
    else if (!json_read(call->heap, json, &rows, &err))
        call_fail(call, CALL_FAILED, "this tool's file cannot be read: %s", err.message);
    else
        select_rows(call, rows, arguments);
}

static void on_response(Call *call, const HttpResponse *response)
{
    Str json = str_without_bom(response->body);
    Error err;
    if (response->outcome != CALL_OK)
        call_fail(call, response->outcome, "%s", response->problem);
    else if (response->status / 100 != 2)
        call_fail(call, CALL_FAILED, "http status error: %d", response->status);
    else if (!json_check(json, &err))
        call_fail(call, CALL_FAILED, "the tool's reply is not JSON: %s", err.message);
    else
        call_succeed(call, json);
}

/* The workflow's own errors may quote its source, which is the same tenant's. */
static void on_workflow_done(Call *call, int status, Str reply)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parsed = value_null();
    Error err;
    bool ok = json_read(&scratch.heap, reply, &parsed, &err) &&
              map_get(parsed, STR("ok")).type == VALUE_BOOL && map_get(parsed, STR("ok")).boolean;
    Value detail = map_get(parsed, STR("detail"));
    Value problem = detail.type == VALUE_STRING
                        ? detail
                        : map_get(detail.type == VALUE_MAP ? detail : parsed, STR("error"));
    Value out = map_get(parsed, STR("out"));
    call->heap = &scratch.heap;
    AUTO_BUF Buf result = {.budget = &scratch.budget};
    if (!ok)
        call_fail(call, CALL_FAILED, "the workflow failed (%d): %.*s", status, STR_ARG(value_str(problem)));
    else if (call_write_public(call, out, NULL, JSON_COMPACT, &result))
        call_succeed(call, buf_str(&result));
}

void tool_start(Call *call)
{
    Str name = value_str(call_arg(call, 0));
    json_object *tool = document_get(call->tenant->tools, name);
    Str url = document_str(json_object_object_get(tool, "url"));
    Str workflow = document_str(json_object_object_get(tool, "workflow"));
    Value arguments = call_arg(call, 1);
    AUTO_BUF Buf body = {.budget = call->heap->budget};
    buf_add_c(&body, workflow.len ? "{\"frame\":{\"frame\":" : "");
    if (!tool || arguments.type != VALUE_MAP) {
        call_fail(call, call_denial(call, "unknown_tool"), "the operator has declared no tool '%.*s'",
                  STR_ARG(name));
    } else if (!url.len && !workflow.len) {
        read_file(call, document_str(json_object_object_get(tool, "json")), arguments);
    } else if (call_write_public(call, arguments, "arguments", JSON_COMPACT, &body)) {
        buf_add_c(&body, workflow.len ? "}}" : "");
        if (workflow.len)
            call_nested(call, workflow, buf_str(&body), on_workflow_done);
        else
            call_http(call,
                      &(HttpRequest){HTTP_POST, url, .content_type = "application/json",
                                     .body = buf_str(&body), .timeout_ms = call->narrowing->http_timeout_ms,
                                     .operators = true},
                      on_response);
    }
}
