/* A workflow's request. The text is a stranger's, and is only carried: a confined worker is the first to
 * parse it. */
#include "cli/workflow/workflow.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/line/narrowing.h"
#include "cli/workflow/includes.h"

enum { INCLUDE_ROUNDS_MAX = 100 }; /* One for each level of includes. A server could ask for ever. */

static bool add_flags(const Invocation *invocation, Value body, Error *err)
{
    Heap *heap = invocation->heap;
    map_set_c(heap, body, "strict", value_bool(flag_is_on(invocation, FLAG_STRICT)));
    map_set_c(heap, body, "strict_reachability",
              value_bool(flag_is_on(invocation, FLAG_STRICT_REACHABILITY)));
    map_set_c(heap, body, "trace", value_bool(flag_is_on(invocation, FLAG_TRACE)));
    field_set_text(heap, body, "label", flag_value(invocation, FLAG_LABEL));
    field_set_text(heap, body, "execution_mode", flag_value(invocation, FLAG_EXECUTION_MODE));
    narrowing_add(invocation, body);
    includes_begin(heap, body);
    return flag_put_object(invocation, FLAG_FRAME_JSON, body, "frame", err);
}

bool workflow_load(const Invocation *invocation, const char *path, Value *body, Error *err)
{
    Value text = value_null();
    return input_read_text(invocation->heap, path, &text, err) &&
           workflow_from_text(invocation, input_name(path), text, body, err);
}

bool workflow_from_text(const Invocation *invocation, const char *name, Value workflow, Value *body,
                        Error *err)
{
    Heap *heap = invocation->heap;
    Str text = value_str(workflow);
    /* No AINL starts with a brace, so IR is recognised on standard input too. */
    bool is_ir = str_ends(str_from(name), ".json") || str_starts(str_trim(text), "{");
    if (is_ir && str_trim(text).len ? !input_parse_json(heap, text, name, VALUE_MAP, &workflow, err)
                                    : !input_check_source(text, name, err))
        return false;

    *body = value_map(heap, 0);
    map_set_c(heap, *body, is_ir ? "ir" : "code", workflow);
    field_set_text(heap, *body, "source_name", name);
    return add_flags(invocation, *body, err);
}

/* Only a workflow that did not compile, and so has had no effect, is ever sent again. */
static Value compile_errors(Value reply)
{
    Value structured = field(reply, "error_structured");
    bool ran = structured.type == VALUE_MAP && !str_is(field_text(structured, "code"), "COMPILE_ERROR");
    return ran || field_is_true(reply, "ok") ? value_null() : field(reply, "diagnostics");
}

Value workflow_send(const Service *service, Request request, Value body)
{
    Heap *heap = service->heap;
    Str name = field_text(body, "source_name");
    AUTO_FREE char *path = must(strndup(name.ptr, name.len));
    Reach reach = {path, service->root};
    Error err;
    for (int round = 1;; round++) {
        size_t told = includes_count(body);
        Value reply = service_call(service, request, body);
        if (!includes_gather(heap, reach, compile_errors(reply), body, &err))
            return service_failure(heap, &err);
        if (includes_count(body) == told || round == INCLUDE_ROUNDS_MAX) {
            includes_explain(reach, compile_errors(reply));
            return reply;
        }
    }
}

Value workflow_submit(const Invocation *invocation, LocalNeeds needs, const char *route, Value body)
{
    CLEANUP(service_close) Service service;
    Error err;
    return service_open(&service, invocation, needs, &err)
               ? workflow_send(&service, (Request){.method = "POST", .path = route}, body)
               : service_failure(invocation->heap, &err);
}
