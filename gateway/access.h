/* Who is calling, and whether they may. */
#pragma once

#include "gateway/exchange.h"

/* Who may call a route when there are tokens. */
typedef enum { FOR_TENANT, FOR_ANYONE, FOR_OPERATOR, FOR_TENANT_OR_WORKFLOW } Audience;

/* Judges a request by its headers, and sets its account. A workflow's token is left to its route. */
Refusal access_check(Exchange *exchange, Audience audience);

/* The bearer token, or else the `token` argument, for webhooks that cannot set a header. May be empty. */
Str access_token(const Exchange *exchange);

extern const Refusal access_denied;
