/* `ainl langgraph`. The calls come from an audit, so they are those of the compiled program or the recorded
 * run. */
#include "cli/commands.h"

#include "cli/audit/subject.h"
#include "cli/fields.h"
#include "cli/input.h"
#include "cli/langgraph/python.h"
#include "cli/output/file.h"
#include "cli/output/print.h"
#include "cli/output/terminal.h"
#include "cli/workflow/workflow.h"
#include "lib/files.h"
#include "lib/json.h"

#include <fcntl.h>

static const char *default_server(const Invocation *invocation)
{
    return invocation->server ? invocation->server : DEFAULT_SERVER;
}

static Value result_for(Heap *heap, const char *mode)
{
    Value result = value_map(heap, 0);
    map_set_c(heap, result, "ok", value_bool(true));
    field_set_text(heap, result, "mode", mode);
    return result;
}

/* A trajectory's calls name no file for the workflow itself, so there the line goes into the message. */
static void warn(Value call, const char *message)
{
    Str file = field_text(call, "file");
    size_t line = field_count(call, "line");
    if (file.len)
        terminal_say("warning: %.*s:%zu: %s", STR_ARG(file), line, message);
    else
        terminal_say("warning: line %zu: %s", line, message);
}

static Value bridge_call(Heap *heap, Value call, size_t number)
{
    Str lisp = field_text(call, "lisp");
    if (memmem(lisp.ptr, lisp.len, "data/", strlen("data/")))
        warn(call, "this program reads data/, which the bridge does not compute; give it to PtcClient as "
                   "`context`, or use --workflow");
    AUTO_FREE char *id = text_format("ptc_node_%zu", number);
    Value entry = value_map(heap, 3);
    field_set_text(heap, entry, "id", id);
    field_copy(heap, entry, call, "lisp");
    map_set_c(heap, entry, "signature", field(call, "signature"));
    return entry;
}

static Value skipped_call(Heap *heap, Value call)
{
    warn(call, "this call is left out, since what it runs is not known; --workflow runs every call");
    Value place = value_map(heap, 2);
    field_copy(heap, place, call, "file");
    field_copy(heap, place, call, "line");
    return place;
}

static Value bridge_of(const Invocation *invocation, Subject subject, Value audit)
{
    Heap *heap = invocation->heap;
    Value found = field(audit, "calls");
    Value calls = value_list(heap, 0);
    Value skipped = value_list(heap, 0);
    for (size_t i = 0; i < list_len(found); i++) {
        Value call = list_at(found, i);
        bool runs =
            str_is(field_text(call, "adapter"), "ptc_runner") && str_is(field_text(call, "verb"), "RUN");
        if (runs && field_text(call, "lisp").len)
            calls = list_append(heap, calls, bridge_call(heap, call, list_len(calls) + 1));
        else if (runs || str_is(field_text(call, "adapter"), "fanout"))
            skipped = list_append(heap, skipped, skipped_call(heap, call));
    }
    Value result = result_for(heap, subject.is_trajectory ? "trajectory" : "source");
    field_set_count(heap, result, "count", list_len(calls));
    map_set_c(heap, result, "calls", calls);
    map_set_c(heap, result, "skipped", skipped);
    map_set_c(heap, result, "snippet", python_bridge(heap, default_server(invocation), calls));
    return result;
}

static Value make_bridge(const Invocation *invocation, Subject subject)
{
    Value audit = subject_audit(invocation, subject);
    if (!field_is_true(audit, "truncated"))
        return field_is_true(audit, "ok") ? bridge_of(invocation, subject, audit) : audit;
    Error err;
    error_set(&err, ERR_INPUT_TOO_LARGE,
              "%s is beyond an audit's limits, so calls could be missed; use --workflow",
              input_name(subject.path));
    return service_failure(invocation->heap, &err);
}

static Value module_for(const Invocation *invocation, Value sent)
{
    static const char *const kept[] = {"source_name", "label", "strict",  "strict_reachability",
                                       "code",        "ir",    "modules", "absent_modules"};
    Heap *heap = invocation->heap;
    Value request = value_map(heap, 0);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        field_copy(heap, request, sent, kept[i]);
    AUTO_BUF Buf json = {.budget = heap->budget};
    Error err;
    if (!json_write(&json, request, JSON_COMPACT, &err))
        return service_failure(heap, &err);
    Value result = result_for(heap, "workflow");
    map_set_c(heap, result, "snippet", python_workflow(heap, default_server(invocation), request));
    return result;
}

static Value make_graph(const Invocation *invocation, Subject subject)
{
    Value request = value_null();
    Error err;
    if (!workflow_load(invocation, subject.path, &request, &err))
        return service_failure(invocation->heap, &err);
    Value reply = workflow_submit(invocation, (LocalNeeds){0}, "/validate", request);
    return field_is_true(reply, "ok") ? module_for(invocation, request) : reply;
}

static bool write_module(const char *path, Subject subject, Str module, Error *err)
{
    AUTO_CLOSE int source = open(subject.path, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int fd = file_open(path);
    FILE *out = file_begin(fd, path, source, err);
    if (out)
        fwrite(module.ptr, 1, module.len, out);
    return out && file_end(out, path, err);
}

ExitStatus command_langgraph(const Invocation *invocation)
{
    Subject subject = subject_of(invocation);
    bool is_whole = flag_is_on(invocation, FLAG_WORKFLOW);
    if (is_whole && subject.is_trajectory)
        options_refuse(&invocation->usage, "--workflow needs the source, not a trajectory");
    if (!is_whole && flag_value(invocation, FLAG_LABEL))
        options_refuse(&invocation->usage, "--label is only for use with --workflow");

    Value result = is_whole ? make_graph(invocation, subject) : make_bridge(invocation, subject);
    bool as_json = flag_is_on(invocation, FLAG_JSON);
    const char *path = flag_value(invocation, FLAG_OUT);
    Error err;
    if (field_is_true(result, "ok") && (path || !as_json) &&
        !write_module(path ? path : "-", subject, field_text(result, "snippet"), &err))
        result = service_failure(invocation->heap, &err);
    if (!field_is_true(result, "ok"))
        subject_explain(subject, result);
    if (as_json)
        print_json(stdout, result, PRINT_INDENTED);
    return status_of(field_is_true(result, "ok"));
}
