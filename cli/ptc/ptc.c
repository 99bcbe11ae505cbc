/* `ainl ptc`: its table of subcommands, and `run`. */
#include "cli/commands.h"

#include "cli/input.h"
#include "cli/output/print.h"
#include "cli/output/terminal.h"
#include "cli/ptc/connection.h"
#include "cli/ptc/program.h"
#include "cli/ptc/repl.h"
#include "cli/ptc/sources.h"

/* With neither a `path` nor -e, the manifest's entry is run. */
static bool read_source(const Connection *connection, const char *path, Value *source, Error *err)
{
    Heap *heap = connection->invocation.heap;
    const char *text = flag_value(&connection->invocation, FLAG_EVAL);
    if (path)
        return input_read_text(heap, path, source, err) &&
               input_check_source(value_str(*source), input_name(path), err);
    if (text)
        *source = value_string(heap, str_from(text));
    else
        map_set_c(heap, connection->body, "entry", value_bool(true));
    return input_check_text(value_str(*source), "-e", err);
}

static void show_record(Value reply)
{
    if (field_is_true(reply, "recorded"))
        terminal_say("recorded as %.*s", STR_ARG(field_text(reply, "run_id")));
    else if (field_text(reply, "record_error").len)
        terminal_say("the run was not recorded in full: %.*s", STR_ARG(field_text(reply, "record_error")));
}

/* Only the result goes to stdout, so that it can be piped. */
static void show(const Connection *connection, Value reply, const char *name, Str source)
{
    if (flag_is_on(&connection->invocation, FLAG_JSON)) {
        print_json(stdout, reply, PRINT_INDENTED);
        return;
    }
    program_show_prints(reply, stderr);
    show_record(reply);
    if (program_succeeded(reply))
        print_json(stdout, field(reply, "result"), PRINT_INDENTED);
    else
        connection_show_failure(connection, reply, name, source);
}

static ExitStatus run(const Invocation *invocation)
{
    const char *path = invocation->operands[0];
    const char *manifest = flag_value(invocation, FLAG_MANIFEST);
    if (!!path + !!flag_value(invocation, FLAG_EVAL) + flag_is_on(invocation, FLAG_ENTRY) != 1)
        options_refuse(&invocation->usage, "run needs either a FILE or -e PROGRAM, or else --entry");
    if (!manifest && str_ends(str_from(path), ".json")) {
        manifest = path;
        path = NULL;
    }
    AUTO_CONNECTION Connection connection;
    Value source = value_null();
    Error err;
    bool ready = connection_open(&connection, invocation, connection_mode(invocation), manifest, &err) &&
                 read_source(&connection, path, &source, &err);
    Value reply = ready ? connection_send(&connection, source) : service_failure(invocation->heap, &err);
    show(&connection, reply, path ? input_name(path) : "<eval>", value_str(source));
    return status_of(program_succeeded(reply));
}

/* clang-format off */
const Command ptc_commands[] = {
    {"run", "[FILE]", "Run a program, or a .json manifest's entry, and print its result.", run, PTC_FLAGS,
        .own_flags = {FLAG_JSON, FLAG_EVAL, FLAG_SIGNATURE, FLAG_ENTRY, FLAG_STATE_DIR, FLAG_ENABLE_ADAPTER}},
    {"repl", "[FILE]", "Evaluate forms one at a time, from a terminal, a pipe or a file.", ptc_repl, PTC_FLAGS,
        .own_flags = {FLAG_EVAL, FLAG_INSPECT_ONLY, FLAG_MISSION, FLAG_PROJECT, FLAG_STATE_DIR, FLAG_ENABLE_ADAPTER}},
    {"docs", "[PAGE]", "List the built-in reference pages, or print one.", ptc_docs, .groups = FLAGS_OWN},
    {"materialize", "[MANIFEST]", "Export a component's source, or publish a candidate for its place.",
        ptc_materialize, .groups = FLAGS_MATERIALIZE | FLAGS_LOCAL | FLAGS_SERVER},
    {"transcript", "RUN_ID", "Write a recorded run's conversation with the model.", ptc_transcript,
        FLAGS_LOCAL | FLAGS_SERVER, .own_flags = {FLAG_PRIVATE_OUTPUT, FLAG_STATE_DIR}},
    {0},
};
/* clang-format on */
