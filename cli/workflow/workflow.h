/* Sending the workflow that a command names, with the files that it includes. */
#pragma once

#include "cli/service/service.h"

/* A request with the file as `code` or `ir`, and what the flags say of compiling, starting and restricting
 * it. */
MUST_USE bool workflow_load(const Invocation *invocation, const char *path, Value *body, Error *err);
MUST_USE bool workflow_from_text(const Invocation *invocation, const char *name, Value workflow, Value *body,
                                 Error *err);

/* Sends it until it lacks no file that we have, and returns the last reply. Those files stay in `body`. */
Value workflow_send(const Service *service, Request request, Value body);

/* The same for a POST, on a service that is opened for it and is closed by the return. */
Value workflow_submit(const Invocation *invocation, LocalNeeds needs, const char *route, Value body);
