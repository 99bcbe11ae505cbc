/* The commands, and the tables of those that have subcommands. */
#pragma once

#include "cli/line/invocation.h"

ExitStatus command_run(const Invocation *invocation);
ExitStatus command_run_hybrid_ptc(const Invocation *invocation);
ExitStatus command_validate(const Invocation *invocation);
ExitStatus command_compile(const Invocation *invocation);
ExitStatus command_graph(const Invocation *invocation);
ExitStatus command_audit(const Invocation *invocation);
ExitStatus command_trace(const Invocation *invocation);
ExitStatus command_langgraph(const Invocation *invocation);
ExitStatus command_mcp(const Invocation *invocation);
ExitStatus command_usage(const Invocation *invocation);

extern const Command ptc_commands[], job_commands[], workflow_commands[], module_commands[],
    tenant_commands[];
