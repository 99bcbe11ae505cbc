/* `ainl ptc`: its table of subcommands, and `run`. */
#include "cli/commands.h"

#include "cli/input.h"
#include "cli/output/print.h"
#include "cli/ptc/program.h"
#include "cli/ptc/repl.h"

/* `path` is NULL for -e. */
static bool read_source(const Invocation *invocation, const char *path, Value *source, Error *err)
{
    if (path)
        return input_read_text(invocation->heap, path, source, err) &&
               input_check_line_ends(value_str(*source), input_name(path), err);
    *source = value_string(invocation->heap, str_from(flag_value(invocation, FLAG_EVAL)));
    return input_check_text(value_str(*source), "-e", err);
}

static Value evaluate(const Invocation *invocation, Value *source)
{
    CLEANUP(service_close) Service service;
    Value body = value_null();
    Error err;
    bool ready = service_open(&service, invocation, (LocalNeeds){.ptc = true}, &err) &&
                 read_source(invocation, invocation->operands[0], source, &err) &&
                 program_request(invocation, &body, &err);
    return ready ? program_send(&service, body, *source) : service_failure(invocation->heap, &err);
}

/* Only the result goes to stdout, so that it can be piped. */
static ExitStatus run(const Invocation *invocation)
{
    const char *path = invocation->operands[0];
    if (!path == !flag_value(invocation, FLAG_EVAL))
        options_refuse(&invocation->usage, "run needs either a FILE or -e PROGRAM");
    Value source = value_null();
    Value reply = evaluate(invocation, &source);
    if (flag_is_on(invocation, FLAG_JSON)) {
        print_json(stdout, reply, PRINT_INDENTED);
    } else {
        program_show_prints(reply, stderr);
        if (program_succeeded(reply))
            print_json(stdout, field(reply, "result"), PRINT_INDENTED);
        else
            program_show_failure(reply, path ? input_name(path) : "<eval>", value_str(source));
    }
    return status_of(program_succeeded(reply));
}

/* clang-format off */
const Command ptc_commands[] = {
    {"run", "[FILE]", "Run a program in a confined worker, and print its result.", run, PTC_FLAGS,
        .own_flags = {FLAG_JSON, FLAG_EVAL, FLAG_SIGNATURE}},
    {"repl", "", "Evaluate forms one at a time, from a terminal or a pipe.", ptc_repl, .groups = PTC_FLAGS},
    {0},
};
/* clang-format on */
