/*
 * The bodies of replies, in upstream's shapes. Runs in the worker; a tenant chooses how large they would
 * be.
 */
#include "worker/reply.h"

#include "worker/ainl/audit/audit.h"
#include "worker/ainl/check/policy.h"
#include "worker/ainl/emit/emit.h"

#define ERR_COMPILE "COMPILE_ERROR"
#define ERR_POLICY "POLICY_VIOLATION"
#define ERR_REPLY_TOO_LARGE "REPLY_TOO_LARGE"

enum { ERRORS_IN_SUMMARY = 5, POLICY_ERRORS_MAX = 1000, USUAL_REPLY_BYTES = 512 };

static Buf begin(Request *request, bool ok)
{
    Buf out = {.budget = &request->host->budget};
    emit_object(&out, NULL);
    emit_bool(&out, "ok", ok);
    emit_text(&out, "trace_id", request->host->trace_id);
    if (request->host->kind != REQUEST_RUN)
        return out;
    emit_str(&out, "replay_artifact_id", value_str(map_get(request->fields, STR("replay_artifact_id"))));
    emit_text(&out, "runtime_version", RUNTIME_VERSION);
    if (request->is_running)
        emit_str(&out, "label", request->run.entry_id);
    return out;
}

static void emit_error(Buf *out, const char *code, Str message)
{
    emit_str(out, "error", message);
    emit_object(out, "error_structured");
    emit_text(out, "code", code);
    emit_str(out, "message", message);
    emit_object_end(out);
}

/*
 * From here the reply is only put together, from memory that was set aside for it, and must not be cut
 * short.
 */
static void emit_journals(Buf *out, Request *request)
{
    Run *run = &request->run;
    request->host->budget.limit_bytes = SIZE_MAX;
    request->host->budget.deadline_ms = INT64_MAX;
    if (list_len(request->host->withheld))
        emit_value(out, "withheld", request->host->withheld);
    if (!request->is_running)
        return;
    Journal *journals[] = {&run->tracer.events, &run->tracer.rows, &run->recorder.journal};
    size_t bytes = USUAL_REPLY_BYTES;
    for (size_t i = 0; i < COUNT_OF(journals); i++)
        bytes += journals[i]->committed;
    if (!buf_reserve(out, bytes)) /* At once, since growing by halves would take more than was set aside. */
        return;
    for (size_t i = 0; i < COUNT_OF(journals); i++)
        journal_emit(out, journals[i]);
}

static noreturn void refuse_size(Request *request)
{
    Error err;
    error_set(&err, ERR_REPLY_TOO_LARGE, "the reply would be larger than the limit of %zu bytes",
              PAYLOAD_MAX_BYTES);
    request->is_running = false;
    request->fields = request->host->withheld = value_null();
    reply_error(request, err.code, err.message);
}

static noreturn void finish(Request *request, Buf *out, Outcome outcome, const char *code)
{
    emit_journals(out, request);
    emit_object_end(out);
    if (out->len <= PAYLOAD_MAX_BYTES)
        host_reply(request->host, outcome, code, buf_str(out));
    buf_free(out);
    refuse_size(request);
}

void reply_unreadable(Request *request, Outcome outcome, const Error *err)
{
    Buf out = {.budget = &request->host->budget};
    emit_object(&out, NULL);
    emit_text(&out, "code", err->code);
    if (outcome == OUTCOME_UNREADABLE) {
        emit_text(&out, "detail", "There was an error parsing the body");
        emit_text(&out, "message", err->message);
        finish(request, &out, outcome, err->code);
    }
    emit_list(&out, "detail");
    emit_object(&out, NULL);
    emit_list(&out, "loc");
    emit_text(&out, NULL, "body");
    emit_list_end(&out);
    emit_text(&out, "msg", err->message);
    emit_text(&out, "type",
              strcmp(err->code, ERR_BAD_JSON) == 0 ? "value_error.jsondecode" : "type_error.dict");
    emit_object_end(&out);
    emit_list_end(&out);
    finish(request, &out, outcome, err->code);
}

void reply_error(Request *request, const char *code, const char *message)
{
    Buf out = begin(request, false);
    emit_error(&out, code, str_from(message));
    finish(request, &out, OUTCOME_FAILED, code);
}

static void emit_compile_error(Buf *out, const Diagnostics *all)
{
    AUTO_BUF Buf summary = {.budget = out->budget};
    buf_add_c(&summary, "compile failed: ");
    for (size_t i = 0, shown = 0; i < diagnostics_count(all) && shown < ERRORS_IN_SUMMARY; i++) {
        if (!diagnostics_at(all, i)->is_error)
            continue;
        buf_add_c(&summary, shown++ ? "; " : "");
        describe_diagnostic(&summary, diagnostics_at(all, i));
    }
    emit_error(out, ERR_COMPILE, buf_str(&summary));
}

/* IR that was sent in is handed back as it came, now that it is known to be sound. */
static void emit_compiled(Buf *out, Request *request, Str graph)
{
    if (request->program.main.is_ir)
        emit_value(out, "ir", map_get(request->fields, STR("ir")));
    else
        emit_ir(out, "ir", &request->program);
    emit_frame_hints(out, &request->program);
    if (graph.len)
        emit_str(out, "graph", graph);
}

static void emit_schedules(Buf *out, const Program *program)
{
    emit_list(out, "schedules");
    for (size_t i = 0; i < program_schedule_count(program); i++) {
        const Schedule *schedule = program_schedule(program, i);
        const Target *target = &schedule->target;
        emit_object(out, NULL);
        emit_str(out, "cron", schedule->cron);
        if (target->name.ptr)
            emit_str(out, "label", target->label ? target->label->id : target->name);
        emit_object_end(out);
    }
    emit_list_end(out);
}

void reply_diagnostics(Request *request, Str graph)
{
    Diagnostics *all = &request->program.diagnostics;
    bool ok = all->error_count == 0;
    diagnostics_arrange(all);
    Buf out = begin(request, ok);
    if (!ok)
        emit_compile_error(&out, all);
    emit_diagnostics(&out, "diagnostics", all);
    if (request->host->kind == REQUEST_VALIDATE) {
        emit_diagnostic_lines(&out, "errors", all, true);
        emit_diagnostic_lines(&out, "warnings", all, false);
        emit_str(&out, "ir_version", request->program.ir_version);
        emit_schedules(&out, &request->program);
    } else if (ok && request->host->kind == REQUEST_AUDIT) {
        emit_audit(&out, &request->program, map_get(request->fields, STR("frame")));
    } else if (ok) {
        emit_compiled(&out, request, graph);
    }
    finish(request, &out, ok ? OUTCOME_OK : OUTCOME_FAILED, ok ? "" : ERR_COMPILE);
}

typedef struct {
    Buf text;
    size_t count;
} PolicyErrors;

static void emit_violation(const Step *step, const Violation *violation, void *state)
{
    PolicyErrors *errors = state;
    Buf *out = &errors->text;
    if (++errors->count > POLICY_ERRORS_MAX)
        return;
    emit_object(out, NULL);
    emit_text(out, "code", violation->code);
    emit_text(out, "message", violation->message);
    emit_object(out, "data");
    emit_str(out, "label_id", step->label->id);
    emit_str(out, "node_id", step->id);
    if (violation->adapter)
        emit_text(out, "adapter", violation->adapter);
    if (violation->data_key)
        emit_text(out, violation->data_key, violation->data_value);
    emit_position(out, step_place(step, step->span));
    emit_object_end(out);
    emit_object_end(out);
}

void reply_if_forbidden(Request *request)
{
    PolicyErrors errors = {.text.budget = &request->host->budget};
    policy_find_violations(&request->program, &request->host->grant, emit_violation, &errors);
    if (errors.count == 0)
        return;
    Buf out = {.budget = errors.text.budget};
    emit_object(&out, NULL);
    emit_object(&out, "detail");
    emit_bool(&out, "ok", false);
    emit_text(&out, "trace_id", request->host->trace_id);
    emit_error(&out, ERR_POLICY, STR("policy_violation"));
    emit_list(&out, "policy_errors");
    buf_add(&out, buf_str(&errors.text));
    emit_list_end(&out);
    emit_object_end(&out);
    finish(request, &out, OUTCOME_REFUSED, ERR_POLICY);
}

void reply_result(Request *request)
{
    Run *run = &request->run;
    Error err;
    Buf out = begin(request, true);
    emit_member(&out, "out");
    if (!json_write_at_most(&out, run->result, JSON_EMBEDDED, PAYLOAD_MAX_BYTES, &err)) {
        buf_free(&out);
        if (strcmp(err.code, ERR_MAX_MEMORY) == 0)
            refuse_size(request);
        error_set(&err, ERR_OP, "the workflow's result cannot be returned: %s", err.message);
        reply_error(request, err.code, err.message);
    }
    emit_str(&out, "ir_version", request->program.ir_version);
    emit_milliseconds(&out, "duration_ms", now_us() - request->host->started_us);
    emit_latencies(&out, run);
    finish(request, &out, OUTCOME_OK, "");
}

void reply_failure(Request *request)
{
    Buf out = begin(request, false);
    emit_failure(&out, &request->run);
    finish(request, &out, OUTCOME_FAILED, request->run.failure.code);
}
