/* Making a job, for `ainl job submit` and `ainl workflow enqueue`. */
#pragma once

#include "cli/service/service.h"

/* Posts `body` to `route` as the FLAGS_ENQUEUE flags say, and prints the job's id or, with --wait, its end.
 */
ExitStatus job_enqueue(const Invocation *invocation, const Service *service, const char *route, Value body);
