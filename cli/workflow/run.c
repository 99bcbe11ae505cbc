/* `ainl run`. Frames, results and recordings pass through as values of lib/json.h, and so unchanged. */
#include "cli/workflow/run.h"

#include "cli/commands.h"
#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"
#include "cli/service/service.h"
#include "cli/workflow/artifacts.h"
#include "cli/workflow/workflow.h"
#include "lib/files.h"

/* A replay is recorded too, to learn how many of its calls were used. */
static bool add_replay(const Invocation *invocation, Value request, Error *err)
{
    const char *path = flag_value(invocation, FLAG_REPLAY_ADAPTERS);
    if (!path)
        return true;
    Value calls = value_null();
    bool ok = input_read_json(invocation->heap, path, VALUE_LIST, &calls, err);
    map_set_c(invocation->heap, request, "replay_log", calls);
    map_set_c(invocation->heap, request, "record_calls", value_bool(true));
    return ok;
}

static void add_call_count(const Invocation *invocation, FlagId flag, const char *key, Value summary,
                           Value reply)
{
    Value calls = field(reply, "adapter_calls");
    if (flag_value(invocation, flag) && calls.type == VALUE_LIST)
        map_set_c(invocation->heap, summary, key, value_int((int64_t)list_len(calls)));
}

/* A failed run names no entry, but its stack starts there. Null if it never began. */
static Value entry_label(Value reply)
{
    Value label = field(reply, "label");
    return label.type != VALUE_NULL ? label : list_at(field(field(reply, "error_structured"), "stack"), 0);
}

/* AINL's command line has its own shape: `result` for `out`, and no ids or timings. */
static Value summarise(const Invocation *invocation, Value reply)
{
    static const char *const shared_fields[] = {
        "error",       "error_kind",    "code",     "runtime_version", "error_structured",
        "diagnostics", "policy_errors", "withheld",
    };
    Heap *heap = invocation->heap;
    Value summary = value_map(heap, 0);
    map_set_c(heap, summary, "ok", value_bool(field_is_true(reply, "ok")));
    map_set_c(heap, summary, "label", entry_label(reply));
    if (field_is_true(reply, "ok"))
        map_set_c(heap, summary, "result", field(reply, "out"));
    field_set_text(heap, summary, "runtime_version", RUNTIME_VERSION);
    for (size_t i = 0; i < COUNT_OF(shared_fields); i++)
        field_copy(heap, summary, reply, shared_fields[i]);
    if (flag_is_on(invocation, FLAG_TRACE))
        field_copy(heap, summary, reply, "trace");
    add_call_count(invocation, FLAG_RECORD_ADAPTERS, "adapter_calls_recorded", summary, reply);
    add_call_count(invocation, FLAG_REPLAY_ADAPTERS, "adapter_calls_replayed", summary, reply);
    return summary;
}

static void explain_missing_state(const Invocation *invocation, Value reply)
{
    if (str_starts(field_text(reply, "error"), "adapter not registered") && local_lacks_state(invocation))
        terminal_say(
            "cache, memory, queue, sqlite and fs are off, since the usual state folder cannot be made; "
            "name one with --state-dir");
}

static ExitStatus print_reply(const Invocation *invocation, Value reply)
{
    report_omissions(reply);
    explain_missing_state(invocation, reply);
    if (flag_is_on(invocation, FLAG_JSON))
        print_json(stdout, summarise(invocation, reply), PRINT_INDENTED);
    else if (field_is_true(reply, "ok"))
        print_literal(stdout, summarise(invocation, reply));
    else
        report_failure(reply, stdout); /* Where AINL prints it. */
    return status_of(field_is_true(reply, "ok"));
}

ExitStatus run_request(const Invocation *invocation, LocalNeeds needs, Value request, const char *trajectory)
{
    CLEANUP(artifacts_close) Artifacts artifacts = {0};
    Error err;
    if (!artifacts_open(&artifacts, invocation, trajectory, request, &err))
        return print_reply(invocation, service_failure(invocation->heap, &err));
    Value reply = workflow_submit(invocation, needs, "/run", request);
    bool written = artifacts_write(&artifacts, reply);
    return status_of(print_reply(invocation, reply) == STATUS_OK && written);
}

static char *trajectory_beside(const char *workflow)
{
    const char *name = input_is_stdin(workflow) ? "stdin" : workflow;
    const char *dot = strrchr(basename(name), '.');
    return text_format("%.*s.trajectory.jsonl", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

ExitStatus command_run(const Invocation *invocation)
{
    const char *path = invocation->operands[0];
    Value request = value_null();
    Error err;
    if (!workflow_load(invocation, path, &request, &err) || !add_replay(invocation, request, &err))
        return print_reply(invocation, service_failure(invocation->heap, &err));
    AUTO_FREE char *trajectory = flag_is_on(invocation, FLAG_LOG_TRAJECTORY) ? trajectory_beside(path) : NULL;
    return run_request(invocation, (LocalNeeds){.state = true}, request, trajectory);
}
