/* How the user's flags configure the private supervisor. */
#pragma once

#include "cli/line/invocation.h"
#include "cli/service/local_process.h"

/* What a command asks of it, besides the flags. A running service is as its operator made it. */
typedef struct {
    bool state;     /* Without it there is no cache, memory, queue, sqlite or fs, and no folder is touched. */
    bool ptc;       /* Turns on ptc_runner. */
    Value settings; /* A configuration to start from, or null. */
    Value variables; /* Name to text, for its environment; or null. */
} LocalNeeds;

MUST_USE bool local_settings(const Invocation *invocation, LocalNeeds needs, Launch *launch, Error *err);

/* True if the user named no state folder, and the usual one cannot be made. Workflows then run without. */
bool local_lacks_state(const Invocation *invocation);
