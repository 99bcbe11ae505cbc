/* A program's tool calls: through the broker, or from the log when an earlier turn is run again. */
#include "lib/json.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/session.h"

/* Longer arguments are left out of a trace, so that a reply's size does not grow with the data passed on. */
#define TRACED_ARGUMENTS_MAX_BYTES (16 * KIB)

void session_sweep(Session *session)
{
    Host *host = session->host;
    if (!heap_wants_sweep(&host->heap))
        return;
    const Value roots[] = {session->fields, host->env, host->withheld, host->tools};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        value_mark(roots[i]);
    heap_sweep(&host->heap);
}

static Term replay(Session *session, Str name)
{
    Value log = session_field(session, "tool_log");
    if (session->replayed == list_len(log))
        lisp_fail_hinting(&session->lisp, FAULT_REQUEST,
                          "send every tool_log entry of the turns in the history, in order",
                          "'tool_log' has no result for the history's call of tool/%.*s", STR_ARG(name));
    return convert_in(&session->lisp, list_at(log, session->replayed++));
}

/* Each entry is made whole before it is added, because a limit may end the run at any allocation. */
static void add_entry(Buf *list, Buf *entry)
{
    if (buf_reserve(list, entry->len + 1))
        buf_add_c(list, list->len ? "," : "");
    buf_add(list, buf_str(entry));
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
    }
    buf_add_char(&entry, '}');
    add_entry(&session->traces, &entry);
}

static void log_result(Session *session, Value result)
{
    AUTO_BUF Buf entry = {.budget = &session->host->budget};
    Error err;
    if (!json_write(&entry, result, JSON_EMBEDDED, &err))
        lisp_fail(&session->lisp, FAULT_TOOL, "the tool's result cannot be logged: %s", err.message);
    add_entry(&session->tool_log, &entry);
}

Term session_call_tool(Lisp *lisp, Str name, Term arguments)
{
    Session *session = session_of(lisp);
    if (session_is_replaying(session))
        return replay(session, name);
    Converter converter = {.lisp = lisp, .heap = &session->host->heap, .style = CONVERT_ARGUMENTS};
    Value given = convert_out(&converter, arguments);
    if (converter.problem)
        lisp_fail(lisp, FAULT_TOOL_ARGUMENTS, "tool/%.*s: %s", STR_ARG(name), converter.problem);
    Value result = value_null();
    Error err;
    int64_t started_us = now_us();
    bool ok = host_call_tool(session->host, name, given, &result, &err);
    trace(session, name, given, ok ? NULL : &err, now_us() - started_us);
    if (!ok)
        lisp_fail(lisp, strcmp(err.code, ERR_MAX_TIME) == 0 ? FAULT_TIMEOUT : FAULT_TOOL,
                  "tool/%.*s failed: %s", STR_ARG(name), err.message);
    if (session_is_repl(session))
        log_result(session, result);
    Term term = convert_in(lisp, result);
    session_sweep(session);
    return term;
}
