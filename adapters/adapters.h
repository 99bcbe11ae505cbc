/* The adapters that the broker serves. Their verbs and tiers are rows of policy/catalog.c. */
#pragma once

#include "adapters/call.h"

typedef void AdapterStart(Call *call);

AdapterStart http_start, queue_start, ptc_runner_start;

/* Whether a Content-Type is application/json or ends in +json. */
bool http_is_json(Str content_type);
