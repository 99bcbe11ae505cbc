/* A program's calls: through the broker, or from the log when an earlier turn is run again. */
#include "lib/json.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/kernel/journal.h"
#include "worker/ptc/kernel/object.h"

/* Longer arguments are left out of a trace, so that a reply's size does not grow with the data passed on. */
#define TRACED_ARGUMENTS_MAX_BYTES (16 * KIB)

void session_sweep(Session *session)
{
    Host *host = session->host;
    if (!heap_wants_sweep(&host->heap))
        return;
    const Value roots[] = {session->fields,          host->env,
                           host->withheld,           host->tools,
                           session->manifest,        session->mission_turns,
                           session->recorder.unsent, session->journal.conversation};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        value_mark(roots[i]);
    heap_sweep(&host->heap);
}

static Value replay(Session *session, Str name)
{
    Value log = session_field(session, "tool_log");
    if (session->replayed == list_len(log))
        lisp_fail_hinting(&session->lisp, FAULT_REQUEST,
                          "send every tool_log entry of the turns in the history, in order",
                          "'tool_log' has no result for the history's call of %.*s", STR_ARG(name));
    return list_at(log, session->replayed++);
}

/* Each entry is made whole before it is added, because a limit may end the run at any allocation. */
void session_add_entry(Buf *list, Str entry)
{
    if (buf_reserve(list, entry.len + 1))
        buf_add_c(list, list->len ? "," : "");
    buf_add(list, entry);
}

static void trace(Session *session, Str name, Value arguments, const Error *failure, int64_t duration_us)
{
    AUTO_BUF Buf entry = {.budget = &session->host->budget};
    Error err;
    buf_add_c(&entry, "{\"event\":\"tool_call\",\"tool\":");
    json_write_string(&entry, name);
    size_t before = entry.len;
    buf_add_c(&entry, ",\"arguments\":");
    if (!json_write_at_most(&entry, arguments, JSON_MASKED, TRACED_ARGUMENTS_MAX_BYTES, &err)) {
        entry.len = before;
        buf_add_c(&entry, ",\"arguments\":null");
    }
    buf_printf(&entry, ",\"outcome\":\"%s\",\"duration_ms\":%.3f", failure ? "error" : "ok",
               (double)duration_us / 1000);
    if (failure) {
        buf_add_c(&entry, ",\"error\":");
        json_write_string(&entry, str_from(failure->message));
    } else if (session->host->role == LISP_MISSION) {
        buf_printf(&entry, ",\"log_index\":%zu", session->logged); /* Other calls are logged too. */
    }
    buf_add_char(&entry, '}');
    session_add_entry(&session->traces, buf_str(&entry));
}

static void log_result(Session *session, Value result)
{
    AUTO_BUF Buf entry = {.budget = &session->host->budget};
    Error err;
    if (!json_write(&entry, result, JSON_EMBEDDED, &err))
        lisp_fail(&session->lisp, FAULT_TOOL, "the tool's result cannot be logged: %s", err.message);
    session_add_entry(&session->tool_log, buf_str(&entry));
    session->logged++;
}

bool session_call(Session *session, const char *adapter, const char *verb, Value args, Value *result,
                  Error *err)
{
    if (session->is_calling)
        return error_set(err, ERR_ADAPTER, "the run ended in the middle of a call");
    session->is_calling = true;
    bool ok =
        host_call(session->host, &(HostCall){str_from(adapter), str_from(verb), .args = args}, result, err);
    session->is_calling = false;
    return ok;
}

void session_refuse_in_constant(Session *session, const char *what)
{
    if (session->lisp.environment && session->lisp.environment->evaluating)
        lisp_fail_hinting(&session->lisp, FAULT_COMPONENT, "make it a function, with defn",
                          "a component's def cannot %s", what);
}

static Value answer_of(Session *session, Value result, const Error *failure)
{
    return failure ? OBJECT(session, {"error", word_of(session, failure->message)},
                            {"code", word_of(session, failure->code)})
                   : OBJECT(session, {"value", result});
}

static FaultKind kind_of(const Session *session, const Error *failure, FaultKind usual)
{
    return strcmp(failure->code, ERR_MAX_TIME) == 0 ? FAULT_TIMEOUT : session_refusal(session, usual);
}

Value session_ask(Session *session, const char *adapter, const char *verb, Value args)
{
    session_refuse_in_constant(session, "reach a mission, a model or a record");
    if (session_is_replaying(session))
        return replay(session, str_from(verb));
    Value result = value_null();
    Error err;
    bool ok = session_call(session, adapter, verb, args, &result, &err);
    if (!ok && kind_of(session, &err, FAULT_NONE) != FAULT_NONE)
        lisp_fail(&session->lisp, kind_of(session, &err, FAULT_NONE), "%s", err.message);
    Value answer = answer_of(session, result, ok ? NULL : &err);
    if (session_is_repl(session))
        log_result(session, answer);
    return answer;
}

Term session_call_tool(Lisp *lisp, Str name, Term arguments)
{
    Session *session = session_of(lisp);
    session_refuse_in_constant(session, "call a tool");
    if (session_is_replaying(session))
        return convert_in(lisp, replay(session, name));
    Converter converter = {.lisp = lisp, .heap = &session->host->heap, .style = CONVERT_ARGUMENTS};
    Value given = convert_out(&converter, arguments);
    if (converter.problem)
        lisp_fail(lisp, FAULT_TOOL_ARGUMENTS, "tool/%.*s: %s", STR_ARG(name), converter.problem);
    Value result = value_null();
    Error err;
    int64_t started_us = now_us();
    session_begin_call(session);
    bool ok = session_call(session, "ptc_runner", "TOOL", LIST(session, text_of(session, name), given),
                           &result, &err);
    int64_t duration_us = now_us() - started_us;
    if (session->journal.environment)
        journal_tool_call(session, 0, name, given, answer_of(session, result, ok ? NULL : &err),
                          value_float((double)duration_us / 1000));
    else
        trace(session, name, given, ok ? NULL : &err, duration_us);
    session_end_call(session);
    if (!ok)
        lisp_fail(lisp, kind_of(session, &err, FAULT_TOOL), "tool/%.*s failed: %s", STR_ARG(name),
                  err.message);
    if (session_is_repl(session))
        log_result(session, result);
    Term term = convert_in(lisp, result);
    session_sweep(session);
    return term;
}
