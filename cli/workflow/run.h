/* What `ainl run` and `ainl run-hybrid-ptc` share. */
#pragma once

#include "cli/service/local_settings.h"

/* Runs the request, writes its files and prints the result. `trajectory` is as for artifacts_open. */
ExitStatus run_request(const Invocation *invocation, LocalNeeds needs, Value request, const char *trajectory);
