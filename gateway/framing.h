/* Whether every HTTP parser between the client and us must agree on where a request ends. */
#pragma once

#include "gateway/exchange.h"

/* Judges the request's headers. `version` is as in its first line. */
Refusal framing_check(const Exchange *exchange, const char *version);
