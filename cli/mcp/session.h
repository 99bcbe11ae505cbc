/* What one `ainl mcp` holds for all of its calls, and the shape of a tool. */
#pragma once

#include "cli/root.h"
#include "cli/service/service.h"

#define ERR_ARGUMENTS "invalid_arguments"

typedef struct {
    const Invocation *invocation;
    Heap *heap;
    Root root;
    Service service;
    Value instructions;
    Value tools;       /* Name to MCP's description, for those that are exposed. */
    Value call_counts; /* Name to number. */
} Session;

/* The arguments fit the tool's schema. The result is an object with `ok`. Runs in a process of its own. */
typedef Value ToolHandler(const Session *session, Value arguments);
