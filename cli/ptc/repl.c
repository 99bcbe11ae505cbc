/*
 * The read-eval-print loop. The service keeps no session: each turn goes to a fresh worker with the turns
 * that succeeded before it, and with their tools' answers, so that no tool is called twice.
 */
#include "cli/ptc/repl.h"

#include "cli/input.h"
#include "cli/output/terminal.h"
#include "cli/ptc/connection.h"
#include "cli/ptc/program.h"
#include "cli/ptc/turn.h"

#define NAME "<repl>"

static Value extended(Heap *heap, Value list, Value more)
{
    for (size_t i = 0; i < list_len(more); i++)
        list = list_append(heap, list, list_at(more, i));
    return list;
}

static void remember(Heap *heap, Value body, Value source, Value reply)
{
    map_set_c(heap, body, "history", list_append(heap, field(body, "history"), source));
    map_set_c(heap, body, "tool_log", extended(heap, field(body, "tool_log"), field(reply, "tool_log")));
}

static bool evaluate(const Connection *connection, Str text)
{
    Error err;
    if (!input_check_text(text, NAME, &err)) {
        terminal_say("%s", err.message);
        return false;
    }
    Value source = value_string(connection->service.heap, text);
    Value reply = connection_send(connection, source);
    program_show_prints(reply, stdout);
    if (!program_succeeded(reply)) {
        connection_show_failure(connection, reply, NAME, text);
        return false;
    }
    terminal_write_lines(stdout, field_text(reply, "printed"));
    fflush(stdout);
    remember(connection->service.heap, connection->body, source, reply);
    return true;
}

/* A service that cannot evaluate anything, or a manifest that cannot be inspected, should say so at once. */
static bool is_ready(const Connection *connection)
{
    Value health = connection->mode == PTC_INSPECT
                       ? connection_send(connection, value_string(connection->service.heap, STR("nil")))
                       : service_call(&connection->service, (Request){.method = "GET", .path = "/ptc/run"},
                                      value_null());
    bool ready = !map_find(health, STR("error"));
    if (!ready)
        connection_show_failure(connection, health, NAME, STR(""));
    return ready;
}

static ExitStatus loop(const Connection *connection, FILE *in)
{
    bool is_interactive = isatty(fileno(in));
    if (is_interactive)
        fputs("PTC-Lisp. *1 is the last result. Ctrl-D or :quit ends the session.\n", stderr);
    bool all_succeeded = true;
    for (;;) {
        AUTO_BUF Buf text = {.budget = connection->service.heap->budget};
        Error err;
        if (!turn_read(in, is_interactive, &text, &err)) {
            terminal_say("%s", err.message);
            return STATUS_FAILED;
        }
        if (text.len == 0 || str_is(str_trim(buf_str(&text)), ":quit"))
            return status_of(all_succeeded || is_interactive);
        all_succeeded &= evaluate(connection, buf_str(&text));
    }
}

static ExitStatus read_turns(const Connection *connection)
{
    const char *path = connection->invocation.operands[0];
    Given expressions = connection->invocation.given[FLAG_EVAL];
    bool all_succeeded = true;
    for (size_t i = 0; i < expressions.count; i++)
        all_succeeded &= evaluate(connection, str_from(expressions.values[i]));
    if (expressions.count)
        return status_of(all_succeeded);
    Error err;
    int fd = input_open(path ? path : "-", &err);
    if (fd < 0) {
        terminal_say("%s", err.message);
        return STATUS_FAILED;
    }
    FILE *in = must(fdopen(fd, "r"));
    ExitStatus status = loop(connection, in);
    fclose(in);
    return status;
}

ExitStatus ptc_repl(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    PtcMode mode = connection_mode(invocation);
    const char *manifest = flag_value(invocation, FLAG_MANIFEST);
    if (invocation->operands[0] && flag_value(invocation, FLAG_EVAL))
        options_refuse(&invocation->usage, "repl takes a FILE or -e, not both");
    if (mode == PTC_INSPECT && !manifest && !flag_value(invocation, FLAG_PROJECT) && !invocation->server)
        options_refuse(&invocation->usage, "--inspect-only needs --manifest, --project or --server");
    AUTO_CONNECTION Connection connection;
    Error err;
    if (!connection_open(&connection, invocation, mode, manifest, &err)) {
        terminal_say("%s", err.message);
        return STATUS_FAILED;
    }
    map_set_c(heap, connection.body, "repl", value_bool(true));
    map_set_c(heap, connection.body, "history", value_list(heap, 0));
    map_set_c(heap, connection.body, "tool_log", value_list(heap, 0));
    if (mode == PTC_INSPECT)
        map_set_c(heap, connection.body, "check", value_bool(true));
    return is_ready(&connection) ? read_turns(&connection) : STATUS_FAILED;
}
