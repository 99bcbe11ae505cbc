/* What the commands that manage a running service share. */
#pragma once

#include "cli/service/service.h"

/* `name`, escaped so that it is one segment or one query value, between `before` and `after`. The caller
 * frees it. */
char *remote_path(const char *before, Str name, const char *after);

/* One call to the path made of `before`, the command's first operand, and `after`. */
Value remote_call(const Invocation *invocation, const char *method, const char *before, const char *after,
                  Value body);

/* STATUS_OK unless the reply has an `ok` that is not true. */
ExitStatus remote_status(Value reply);

/* Tells a person of a reply that is no failure. */
typedef void Show(const Invocation *invocation, Value reply);

/* Prints the reply as JSON, as a failure or with `show`, which may be NULL. Returns its status. */
ExitStatus remote_finish(const Invocation *invocation, Value reply, Show *show);

/* The same, for a failure of our own. */
ExitStatus remote_fail(const Invocation *invocation, const Error *err);
