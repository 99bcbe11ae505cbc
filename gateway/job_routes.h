/* Jobs over HTTP. */
#pragma once

#include "gateway/routes.h"

Route job_route_enqueue, job_route_result, job_route_list, job_route_cancel, job_route_delete;

/* False, having refused the request, unless `body` is one JSON object. */
MUST_USE bool exchange_expect_object(Exchange *exchange, Str body);

/* Replies once the job is durable. `workflow` and `overlay` may be empty. */
void job_enqueue(Exchange *exchange, Str workflow, Str request, Str overlay);

/* The job may have ended: those who wait for it look again. */
void job_waiters_wake(Gateway *gateway, Str id);
