/* The endpoints that describe the service as a whole. */
#pragma once

#include "gateway/routes.h"

Route status_route_health, status_route_ready, status_route_metrics;
