/* Running a stored workflow by name, for its tenant or for a webhook. */
#pragma once

#include "gateway/exchange.h"

Route workflow_route_run, workflow_route_enqueue;
