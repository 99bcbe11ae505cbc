/* The subcommands. Each prints its own result or failure, and returns whether it succeeded. */
#pragma once

#include "cli/invocation.h"

bool command_run(const Invocation *invocation);
bool command_validate(const Invocation *invocation);
bool command_compile(const Invocation *invocation);
bool command_graph(const Invocation *invocation);
