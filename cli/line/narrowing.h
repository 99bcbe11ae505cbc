/* The flags that restrict a run, as a request's fields. */
#pragma once

#include "cli/line/invocation.h"

/* The --max-* flags that were given, as the `limits` of a request or a profile. */
Value narrowing_limits(const Invocation *invocation);

/* Sets `limits`, `allowed_adapters`, `policy` and `adapters`. */
void narrowing_add(const Invocation *invocation, Value request);
