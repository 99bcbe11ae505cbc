/* Jobs over HTTP. */
#pragma once

#include "gateway/exchange.h"

Route job_route_enqueue, job_route_list, job_route_delete;

/* Replies once the job is durable. `workflow` and `overlay` may be empty. */
void job_enqueue(Exchange *exchange, Str workflow, Str request, Str overlay);
