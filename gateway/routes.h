/* The table of HTTP endpoints. */
#pragma once

#include "gateway/access.h"

/* A path that is not a route is for tenants, so that a stranger learns nothing from it. */
Audience routes_audience(const Exchange *exchange);

void routes_serve(Exchange *exchange);
