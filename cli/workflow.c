/* A workflow's request. The text is a stranger's, and is only carried: a confined worker is the first to
 * parse it. */
#include "cli/workflow.h"

#include "cli/fields.h"
#include "cli/includes.h"
#include "cli/input.h"
#include "cli/narrowing.h"
#include "cli/service.h"

enum { INCLUDE_ROUNDS_MAX = 100 }; /* One for each level of includes. A server could ask for ever. */

bool workflow_load(const Invocation *invocation, Value *request, Error *err)
{
    Heap *heap = invocation->heap;
    const char *name = input_name(invocation->operand);
    Value workflow = value_null();
    if (!input_read_text(heap, invocation->operand, &workflow, err))
        return false;
    Str text = value_str(workflow);
    if (str_trim(text).len == 0)
        return error_set(err, ERR_INPUT_EMPTY, "%s is empty", name);
    /* No AINL starts with a brace, so IR is recognised on standard input too. */
    bool is_ir = str_ends(str_from(name), ".json") || str_starts(str_trim(text), "{");
    if (is_ir ? !input_parse_json(heap, text, name, VALUE_MAP, &workflow, err)
              : !input_check_line_ends(text, name, err))
        return false;

    *request = value_map(heap, 0);
    map_set_c(heap, *request, is_ir ? "ir" : "code", workflow);
    field_set_text(heap, *request, "source_name", name);
    map_set_c(heap, *request, "strict", value_bool(flag_is_on(invocation, FLAG_STRICT)));
    map_set_c(heap, *request, "strict_reachability",
              value_bool(flag_is_on(invocation, FLAG_STRICT_REACHABILITY)));
    narrowing_add(invocation, *request);
    return true;
}

/* Only a workflow that did not compile, and so has had no effect, is ever sent again. */
static Value compile_errors(Value reply)
{
    Value structured = field(reply, "error_structured");
    bool ran = structured.type == VALUE_MAP && !str_is(field_text(structured, "code"), "COMPILE_ERROR");
    return ran || field_is_true(reply, "ok") ? value_null() : field(reply, "diagnostics");
}

Value workflow_submit(const Invocation *invocation, const char *path, Value request, StateUse state)
{
    Heap *heap = invocation->heap;
    CLEANUP(service_close) Service service;
    Error err;
    if (!service_open(&service, invocation, state, &err))
        return service_failure(heap, &err);
    Value modules = field_object(heap, request, "modules");
    for (int round = 1;; round++) {
        size_t modules_sent = map_len(modules);
        Value reply = service_call(&service, (Request){.method = "POST", .path = path}, request);
        if (!includes_gather(heap, invocation->operand, compile_errors(reply), modules, &err))
            return service_failure(heap, &err);
        if (map_len(modules) == modules_sent || round == INCLUDE_ROUNDS_MAX) {
            includes_explain(invocation->operand, compile_errors(reply));
            return reply;
        }
    }
}
