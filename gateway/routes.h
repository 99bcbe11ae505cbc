/* The table of HTTP endpoints. */
#pragma once

#include "gateway/exchange.h"

/* `name` is the decoded path segment that the route's `*` matched, if it has one. */
typedef void Route(Exchange *exchange, Str name);

void routes_serve(Exchange *exchange);
