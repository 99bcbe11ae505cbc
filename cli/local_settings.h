/* How the user's flags configure the private supervisor. */
#pragma once

#include "cli/invocation.h"
#include "cli/local_process.h"

Launch local_settings(const Invocation *invocation);
