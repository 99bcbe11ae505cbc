/* How the user's flags configure the private supervisor. */
#pragma once

#include "cli/invocation.h"
#include "cli/local_process.h"

/* Without its state, a private supervisor has no queues, and touches no folder. */
typedef enum { WITHOUT_STATE, WITH_STATE } StateUse;

Launch local_settings(const Invocation *invocation, StateUse state);

/* The caller frees it. NULL if the user named none and the usual one cannot be made: queues are then left
 * out. */
char *local_state_folder(const Invocation *invocation);

/* Whether an error or warning is what a private supervisor without queues says of one. */
bool local_misses_queues(const Invocation *invocation, Str message);
