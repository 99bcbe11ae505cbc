/* One HTTP request and its reply, as the routes see it. */
#pragma once

#include "gateway/gateway.h"

typedef struct Exchange {
    Gateway *gateway;
    Account *account; /* The caller's; NULL on a route that is not a tenant's, or until a workflow's token is
                         found. */
    bool has_workflow_token;
    const char *method;
    const char *path; /* Still percent-encoded. */
    Buf body;
} Exchange;

/* A header's value, or NULL. */
const char *exchange_header(const Exchange *exchange, const char *name);

/* A query argument, not decoded, or NULL. */
const char *exchange_argument(const Exchange *exchange, const char *name);

/* A route replies exactly once, at once or later. Until then the exchange stays valid; afterwards it is not.
 */
void exchange_reply(Exchange *exchange, unsigned status, Str json);
void exchange_reply_as(Exchange *exchange, unsigned status, const char *media_type, Str body);

/* A refusal that is the gateway's own: {"detail": sentence, "code": code}. */
typedef struct {
    unsigned status; /* Zero: nothing is refused. */
    const char *code;
    const char *detail;
} Refusal;

void exchange_refuse(Exchange *exchange, Refusal refusal);

extern const Refusal exchange_no_room, exchange_not_found;
