/* Who is calling, and whether they may. */
#pragma once

#include "gateway/exchange.h"

/* Judges a request by its headers and sets `exchange->account`. */
Refusal access_check(Exchange *exchange);
