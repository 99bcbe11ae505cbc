/* `ainl module`: sources that a service keeps for `include`. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/manage/remote.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"

#define MODULES "/modules/"

static void show_stored(const Invocation *invocation, Value reply)
{
    printf("%s ", field_is_true(reply, "created") ? "created" : "replaced");
    terminal_write_lines(stdout, str_from(invocation->operands[0]));
}

static ExitStatus put(const Invocation *invocation)
{
    const char *path = invocation->operands[invocation->operands[1] != NULL];
    Value source = value_null();
    Error err;
    if (!input_read_text(invocation->heap, path, &source, &err) ||
        !input_check_source(value_str(source), input_name(path), &err))
        return remote_fail(invocation, &err);
    return remote_finish(invocation, remote_call(invocation, "PUT", MODULES, "", source), show_stored);
}

static void show_source(const Invocation *invocation, Value reply)
{
    (void)invocation;
    terminal_write_file(field_text(reply, "source"));
}

static ExitStatus get(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "GET", MODULES, "", value_null()), show_source);
}

static void show_list(const Invocation *invocation, Value reply)
{
    (void)invocation;
    static const Column columns[] = {{"PATH", "name"}, {"UPDATED", "updated_at"}};
    table_print(columns, COUNT_OF(columns), field(reply, "modules"));
}

static ExitStatus list(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "GET", "/modules", "", value_null()), show_list);
}

static ExitStatus delete_module(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "DELETE", MODULES, "", value_null()), NULL);
}

/* clang-format off */
const Command module_commands[] = {
    {"put", "PATH [FILE]", "Store FILE, else the file at PATH, as what `include PATH` finds.", put, FLAGS_SERVER,
        .own_flags = {FLAG_JSON}},
    {"get", "PATH", "Print a stored module.", get, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"list", "", "List the stored modules.", list, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"delete", "PATH", "Delete a stored module.", delete_module, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {0},
};
/* clang-format on */
