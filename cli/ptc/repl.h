#pragma once

#include "cli/line/invocation.h"

/* `ainl ptc repl`. On a terminal a failed turn is no failure of the command; on a pipe it is. */
ExitStatus ptc_repl(const Invocation *invocation);
