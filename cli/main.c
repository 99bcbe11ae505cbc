/*
 * The `ainl` command: an HTTP client of ainl-supervisor, running as its user. It never parses or runs a
 * workflow, and distrusts both the workflow's files and whatever the service answers.
 */
#include "cli/commands.h"
#include "lib/uuid.h"

#include <errno.h>
#include <stdio.h>

#define WORKFLOW_FLAGS                                                                                       \
    (FLAGS_COMPILER | FLAGS_GRANT | FLAGS_ADAPTERS | FLAGS_LOCAL | FLAGS_LOCAL_ADAPTERS | FLAGS_SERVER)

/* clang-format off */
static const Command commands[] = {
    {"run", "FILE", "Run a workflow in a confined worker.", command_run,
        WORKFLOW_FLAGS | FLAGS_START | FLAGS_RUN, .own_flags = {FLAG_JSON}},
    {"validate", "FILE", "Report every problem in a workflow.", command_validate,
        WORKFLOW_FLAGS, .own_flags = {FLAG_JSON_OUTPUT}},
    {"compile", "FILE", "Print a workflow's IR.", command_compile, WORKFLOW_FLAGS, .own_flags = {FLAG_EMIT}},
    {"graph", "FILE", "Print a workflow's graph as Mermaid or DOT.", command_graph,
        WORKFLOW_FLAGS, .own_flags = {FLAG_FORMAT}},
    {"audit", "[FILE]", "Report what a workflow or a trajectory sends out.", command_audit,
        FLAGS_SUBJECT | FLAGS_COMPILER | FLAGS_LOCAL | FLAGS_SERVER, .own_flags = {FLAG_JSON, FLAG_FRAME_JSON}},
    {"trace", "FILE", "Show a trajectory, or export it for PTC's tools.", command_trace, .own_flags = {FLAG_PTC_EXPORT}},
    {"langgraph", "[FILE]", "Write a Python module for LangGraph.", command_langgraph,
        FLAGS_SUBJECT | FLAGS_COMPILER | FLAGS_LOCAL | FLAGS_SERVER,
        .own_flags = {FLAG_JSON, FLAG_OUT, FLAG_WORKFLOW, FLAG_LABEL}},
    {"mcp", "", "Serve these tools to an agent, over MCP on standard input and output.", command_mcp,
        (WORKFLOW_FLAGS & ~FLAGS_COMPILER) | FLAGS_MCP, .own_flags = {FLAG_NONE}},
    {"ptc", .summary = "Run PTC-Lisp.", .subcommands = ptc_commands},
    {"run-hybrid-ptc", "", "Run a built-in sample that mixes AINL and PTC-Lisp.", command_run_hybrid_ptc,
        .own_flags = {FLAG_JSON, FLAG_NO_MOCK, FLAG_TRACE_JSONL, FLAG_STATE_DIR}},
    {"job", .summary = "Run workflows in the background on a service.", .subcommands = job_commands},
    {"workflow", .summary = "Store workflows on a service, and run them by name.", .subcommands = workflow_commands},
    {"module", .summary = "Store modules on a service, for any workflow to include.", .subcommands = module_commands},
    {"usage", "", "Print what you have used of a service, and your quotas.", command_usage,
        FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"tenant", .summary = "Manage a service's tenants and their tokens.", .subcommands = tenant_commands},
    {0},
};
/* clang-format on */

static const Command root = {"ainl", .summary = "Runs, checks and hosts AINL workflows.",
                             .subcommands = commands};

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
    setvbuf(stderr, NULL, _IOLBF, 0);
    uint64_t seed = 0;
    random_fill(&seed, sizeof seed);
    str_hash_seed(seed);
    ExitStatus status = invocation_read(&invocation, &root, argc, argv)->run(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout))
        fatal("cannot write the output: %s", strerror(errno));
    return (int)status;
}
