/* Asking the store on a caller's behalf. */
#pragma once

#include "gateway/exchange.h"

/* Why the store could not be asked. */
Refusal store_absence(const Gateway *gateway);

/* Refuses with the HTTP status that goes with a call's or the store's failure. */
void exchange_refuse_for(Exchange *exchange, CallStatus status, Str message);

/* Asks as the caller's tenant. If that cannot be done it refuses the request, and `done` is not called. */
bool exchange_ask(Exchange *exchange, StoreOperation operation, const Field *fields, size_t count,
                  StoreDone *done, void *context);

/* A StoreDone whose context is the exchange: the store's answer is the reply. */
void exchange_relay(void *context, CallStatus status, Str text);
