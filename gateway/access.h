/* Who is calling, and whether they may. */
#pragma once

#include "gateway/exchange.h"

/* Judges a request by its headers and sets `exchange->account`. A workflow's token is left for its route to
 * check. */
Refusal access_check(Exchange *exchange);

/* The bearer token, or else the `token` argument, which some senders of webhooks must use. Empty if there is
 * none. */
Str access_token(const Exchange *exchange);

extern const Refusal access_denied;
