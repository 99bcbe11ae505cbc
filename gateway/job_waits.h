/* The job endpoints that may answer only when the job has ended. */
#pragma once

#include "gateway/exchange.h"

Route job_route_result, job_route_cancel;

/* The job may have ended: those who wait for it look again. */
void job_waiters_wake(Gateway *gateway, Str id);
