/* The endpoints that describe the service as a whole, and a tenant's use of it. */
#pragma once

#include "gateway/exchange.h"

Route status_route_health, status_route_ready, status_route_metrics, status_route_usage;
