/* `ainl validate`, `compile` and `graph`, which run nothing. Scripts read stdout, and people read stderr. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"
#include "cli/service/service.h"
#include "cli/workflow/workflow.h"

/* Leaving out the state changes one thing: its adapters are reported absent. Only then is it brought in. */
static Value submit(const Invocation *invocation, const char *path, Value request)
{
    Value reply = workflow_submit(invocation, (LocalNeeds){0}, path, request);
    Value diagnostics = field(reply, "diagnostics");
    for (size_t i = 0; i < list_len(diagnostics) && !invocation->server; i++)
        if (str_is(field_text(list_at(diagnostics, i), "code"), "AINL_ADAPTER_UNAVAILABLE"))
            return workflow_submit(invocation, (LocalNeeds){.state = true}, path, request);
    return reply;
}

static Value inspect(const Invocation *invocation, const char *path, const char *graph_format)
{
    Value request = value_null();
    Error err;
    bool loaded = workflow_load(invocation, invocation->operands[0], &request, &err);
    if (loaded)
        field_set_text(invocation->heap, request, "graph", graph_format);
    Value reply = loaded ? submit(invocation, path, request) : service_failure(invocation->heap, &err);
    if (field_is_true(reply, "ok"))
        report_diagnostics(reply);
    else
        report_failure(reply, stderr);
    return reply;
}

/* For a reply that has no `errors` of its own: /compile's, or a failure to reach the compiler. */
static Value errors_in(Heap *heap, Value reply)
{
    Value errors = value_list(heap, 0);
    Value diagnostics = field(reply, "diagnostics");
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (str_is(field_text(list_at(diagnostics, i), "severity"), "error"))
            errors = list_append(heap, errors, field(list_at(diagnostics, i), "message"));
    bool unexplained = list_len(errors) == 0 && field_text(reply, "error").len;
    return unexplained ? list_append(heap, errors, field(reply, "error")) : errors;
}

/* AINL's shape. Its lists are always there, so that a script need not tell one kind of failure from another.
 */
static Value verdict(Heap *heap, Value reply)
{
    static const char *const reply_fields[] = {"ir_version", "errors", "warnings", "diagnostics",
                                               "error_kind"};
    Value document = value_map(heap, 0);
    map_set_c(heap, document, "ok", value_bool(field_is_true(reply, "ok")));
    map_set_c(heap, document, "ir_version", value_null());
    map_set_c(heap, document, "errors", errors_in(heap, reply));
    map_set_c(heap, document, "warnings", value_list(heap, 0));
    map_set_c(heap, document, "meta", value_list(heap, 0));
    map_set_c(heap, document, "diagnostics", value_list(heap, 0));
    for (size_t i = 0; i < COUNT_OF(reply_fields); i++)
        field_copy(heap, document, reply, reply_fields[i]);
    return document;
}

static Value ir_or_verdict(Heap *heap, Value reply)
{
    Value ir = field(reply, "ir");
    return field_is_true(reply, "ok") && ir.type == VALUE_MAP ? ir : verdict(heap, reply);
}

static Value with_validation(const Invocation *invocation, Value reply)
{
    Heap *heap = invocation->heap;
    Value document = ir_or_verdict(heap, reply);
    Value validation = field_object(heap, document, "_validation");
    AUTO_FREE char *real_path = realpath(invocation->operands[0], NULL);
    map_set_c(heap, validation, "ok", value_bool(field_is_true(reply, "ok")));
    field_set_text(heap, validation, "source_path",
                   real_path ? real_path : input_name(invocation->operands[0]));
    map_set_c(heap, validation, "strict", value_bool(flag_is_on(invocation, FLAG_STRICT)));
    return document;
}

ExitStatus command_validate(const Invocation *invocation)
{
    bool with_ir = flag_is_on(invocation, FLAG_JSON_OUTPUT);
    Value reply = inspect(invocation, with_ir ? "/compile" : "/validate", NULL);
    print_json(stdout, with_ir ? with_validation(invocation, reply) : verdict(invocation->heap, reply),
               PRINT_INDENTED);
    return status_of(field_is_true(reply, "ok"));
}

ExitStatus command_compile(const Invocation *invocation)
{
    Value reply = inspect(invocation, "/compile", NULL);
    print_json(stdout, ir_or_verdict(invocation->heap, reply), PRINT_INDENTED);
    return status_of(field_is_true(reply, "ok"));
}

ExitStatus command_graph(const Invocation *invocation)
{
    const char *format = flag_value(invocation, FLAG_FORMAT);
    Value reply = inspect(invocation, "/compile", format ? format : "mermaid");
    terminal_write_lines(stdout, field_text(reply, "graph"));
    return status_of(field_is_true(reply, "ok"));
}
