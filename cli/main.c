/*
 * The `ainl` command: an HTTP client of ainl-supervisor, running as its user. It never parses or runs a
 * workflow, and distrusts both the workflow's files and whatever the service answers.
 */
#include "cli/commands.h"
#include "lib/buf.h"
#include "lib/uuid.h"

#include <errno.h>
#include <stdio.h>

#define WORKFLOW_FLAGS (FLAGS_COMPILER | FLAGS_GRANT | FLAGS_LOCAL | FLAGS_SERVER)

static const Command commands[] = {
    {"run", "FILE", "Run a workflow in a confined worker.", WORKFLOW_FLAGS | FLAGS_RUN, command_run},
    {"validate", "FILE", "Report every problem in a workflow.", WORKFLOW_FLAGS | FLAGS_VALIDATE,
     command_validate},
    {"compile", "FILE", "Print a workflow's IR.", WORKFLOW_FLAGS | FLAGS_COMPILE, command_compile},
    {"graph", "FILE", "Print a workflow's graph as Mermaid or DOT.", WORKFLOW_FLAGS | FLAGS_GRAPH,
     command_graph},
};

static const Command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_is(str_from(name), commands[i].name))
            return &commands[i];
    return NULL;
}

/* With no command, the first argument can only be --help, --version or a mistake. */
static noreturn void answer_without_command(int argc, char **argv)
{
    Buf summary = {0};
    buf_add_c(&summary, "Runs and checks AINL workflows. `ainl COMMAND --help` lists a command's options.\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buf_printf(&summary, "\n  %-10s%s", commands[i].name, commands[i].summary);
    Usage usage = {.usage = "ainl COMMAND FILE [OPTION]...", .summary = must(summary.ptr)};
    options_parse(&usage, argc < 2 ? argc : 2, argv, NULL, NULL);
    if (argc < 2)
        options_refuse(&usage, "name a command");
    options_refuse(&usage, "unknown command '%s'", argv[1]);
}

static void on_out_of_memory(Budget *budget)
{
    (void)budget;
    fatal("out of memory");
}

int main(int argc, char **argv)
{
    static Budget budget = {
        .limit_bytes = 4096 * MIB, .deadline_ms = INT64_MAX, .on_spent = on_out_of_memory};
    static Heap heap = {.budget = &budget};
    static Invocation invocation = {.heap = &heap, .arena.budget = &budget};
    const Command *command = command_named(argv[1]);
    if (!command)
        answer_without_command(argc, argv);

    setvbuf(stderr, NULL, _IOLBF, 0);
    uint64_t seed = 0;
    random_fill(&seed, sizeof seed);
    str_hash_seed(seed);
    invocation_read(&invocation, command, argc - 1, argv + 1);
    bool ok = command->run(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout))
        fatal("cannot write the output: %s", strerror(errno));
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
