/* The table of HTTP endpoints. */
#pragma once

#include "gateway/exchange.h"

/* `name` is the decoded part of the path that the route's wildcard matched, if it has one. */
typedef void Route(Exchange *exchange, Str name);

/* Who may call a route when there are tokens. */
typedef enum { FOR_TENANT, FOR_ANYONE, FOR_OPERATOR, FOR_TENANT_OR_WORKFLOW } Audience;

/* A path that is not a route is for tenants, so that a stranger learns nothing from it. */
Audience routes_audience(const Exchange *exchange);

void routes_serve(Exchange *exchange);
