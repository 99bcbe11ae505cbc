/* Sending the workflow that a command names, with the files that it includes. */
#pragma once

#include "cli/local_settings.h"

/* A request with the workflow as `code` or `ir`, and the compiler's and the grant's flags. */
MUST_USE bool workflow_load(const Invocation *invocation, Value *request, Error *err);

/* Posts it, and returns the reply as service_call does. A private service is gone by then. */
Value workflow_submit(const Invocation *invocation, const char *path, Value request, StateUse state);
