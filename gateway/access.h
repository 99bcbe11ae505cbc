/* Who is calling, and whether they may. */
#pragma once

#include "gateway/exchange.h"

/* Who may call a route when there are tokens. */
typedef enum { FOR_TENANT, FOR_ANYONE, FOR_OPERATOR, FOR_TENANT_OR_WORKFLOW } Audience;

/* Judges a request by its headers, and sets its account. A workflow's token is left for its route to check.
 */
Refusal access_check(Exchange *exchange, Audience audience);

/* The bearer token, or else the `token` argument, which some senders of webhooks must use. Empty if there is
 * none. */
Str access_token(const Exchange *exchange);

extern const Refusal access_denied;
