/* From the store's and the broker's answers to HTTP replies. Runs in the gateway. */
#include "gateway/store_link.h"

Refusal store_absence(const Gateway *gateway)
{
    return gateway->has_store
               ? (Refusal){503, "STORE_UNAVAILABLE",
                           "The store is restarting or too busy; nothing was changed"}
               : (Refusal){501, "NO_STORE", "This service runs with --no-store or --on-demand"};
}

void exchange_refuse_for(Exchange *exchange, CallStatus status, Str message)
{
    static const Refusal refusals[CALL_STATUS_COUNT] = {
        [CALL_BAD_ARGUMENTS] = {422, ERR_BAD_REQUEST, NULL},
        [CALL_DENIED] = {403, "POLICY_VIOLATION", NULL},
        [CALL_OVER_QUOTA] = {507, "STORAGE_FULL", NULL},
        [CALL_OVER_COUNT] = {429, "QUOTA_EXCEEDED", NULL},
        [CALL_NOT_FOUND] = {404, "NOT_FOUND", NULL},
        [CALL_CONFLICT] = {409, "CONFLICT", NULL},
    };
    bool is_listed = status < CALL_STATUS_COUNT && refusals[status].status;
    Refusal refusal = is_listed ? refusals[status] : (Refusal){503, "STORE_UNAVAILABLE", NULL};
    Error err;
    error_set(&err, refusal.code, "%.*s", (int)min_size(message.len, sizeof err.message), message.ptr);
    refusal.detail = err.message;
    exchange_refuse(exchange, refusal);
}

bool exchange_ask(Exchange *exchange, StoreOperation operation, const Field *fields, size_t count,
                  StoreDone *done, void *context)
{
    if (store_ask(&exchange->gateway->store, exchange->account->tenant->data_key, operation, fields, count,
                  done, context))
        return true;
    exchange_refuse(exchange, store_absence(exchange->gateway));
    return false;
}

/* A large answer costs its asker nothing, so one who does not take the replies could fill our memory. */
void exchange_relay(void *context, CallStatus status, Str text)
{
    Exchange *exchange = context;
    const Budget *budget = &exchange->account->buffers;
    if (status != CALL_OK)
        exchange_refuse_for(exchange, status, text);
    else if (text.len > SMALL_MESSAGE_BYTES && budget->used_bytes + text.len > budget->limit_bytes)
        exchange_refuse(exchange, exchange_no_room);
    else
        exchange_reply(exchange, 200, text);
}
