/*
 * The read-eval-print loop. The service keeps no session: each turn goes to a fresh worker with the turns
 * that succeeded before it, and with their tools' answers, so that no tool is called twice.
 */
#include "cli/ptc/repl.h"

#include "cli/input.h"
#include "cli/output/terminal.h"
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

static bool evaluate(const Service *service, Value body, Str text)
{
    Error err;
    if (!input_check_text(text, NAME, &err)) {
        terminal_say("%s", err.message);
        return false;
    }
    Value source = value_string(service->heap, text);
    Value reply = program_send(service, body, source);
    program_show_prints(reply, stdout);
    if (!program_succeeded(reply)) {
        program_show_failure(reply, NAME, text);
        return false;
    }
    terminal_write_lines(stdout, field_text(reply, "printed"));
    fflush(stdout);
    remember(service->heap, body, source, reply);
    return true;
}

/* A service that cannot evaluate anything should say so before the user has typed. */
static bool is_ready(const Service *service)
{
    Value health = service_call(service, (Request){.method = "GET", .path = "/ptc/run"}, value_null());
    bool ready = !map_find(health, STR("error"));
    if (!ready)
        program_show_failure(health, NAME, STR(""));
    return ready;
}

static ExitStatus loop(const Service *service, Value body)
{
    bool is_interactive = isatty(STDIN_FILENO);
    if (is_interactive)
        fputs("PTC-Lisp. *1 is the last result. Ctrl-D or :quit ends the session.\n", stderr);
    bool all_succeeded = true;
    for (;;) {
        AUTO_BUF Buf text = {.budget = service->heap->budget};
        Error err;
        if (!turn_read(stdin, is_interactive, &text, &err)) {
            terminal_say("%s", err.message);
            return STATUS_FAILED;
        }
        if (text.len == 0 || str_is(str_trim(buf_str(&text)), ":quit"))
            return status_of(all_succeeded || is_interactive);
        all_succeeded &= evaluate(service, body, buf_str(&text));
    }
}

ExitStatus ptc_repl(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    CLEANUP(service_close) Service service;
    Value body = value_null();
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){.ptc = true}, &err) ||
        !program_request(invocation, &body, &err)) {
        terminal_say("%s", err.message);
        return STATUS_FAILED;
    }
    map_set_c(heap, body, "repl", value_bool(true));
    map_set_c(heap, body, "history", value_list(heap, 0));
    map_set_c(heap, body, "tool_log", value_list(heap, 0));
    return is_ready(&service) ? loop(&service, body) : STATUS_FAILED;
}
