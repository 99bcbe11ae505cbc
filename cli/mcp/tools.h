/* The tools, and which of them the user exposes. */
#pragma once

#include "cli/mcp/session.h"

/* Sets `instructions`, `tools` and `call_counts`. Exits with 2 if a profile or an excluded tool is unknown.
 */
void tools_expose(Session *session);

/* `name` is in session->tools. Bad arguments give a failure like any other. */
Value tools_call(const Session *session, Str name, Value arguments);

/* workflow_tools.c */
ToolHandler tool_validate, tool_compile, tool_capabilities, tool_run;

/* ptc_tools.c */
ToolHandler tool_ptc_run, tool_ptc_health_check, tool_ptc_signature_check, tool_trace_export, tool_ptc_audit;
