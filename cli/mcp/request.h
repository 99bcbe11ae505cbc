/* Turning a tool's arguments into a request, within what the user granted. */
#pragma once

#include "cli/mcp/session.h"

/* The workflow in `code`, `ainl` or `path`, with `strict`, under the user's flags. */
MUST_USE bool request_for_source(const Session *session, Value arguments, Value *request, Error *err);

/* Adds the `policy`, `limits` and `adapters` of `asked`. The tighter of each pair holds. */
MUST_USE bool request_narrow(Heap *heap, Value request, Value asked, Error *err);

/* The argument as a path from the root. The caller frees it. NULL if it can be no path. */
char *request_path(const Session *session, Value arguments, const char *key, Error *err);
