/* One HTTP request and its reply. */
#pragma once

#include "gateway/gateway.h"

typedef struct Exchange {
    Gateway *gateway;
    Account *
        account; /* The caller's. NULL on a route that is no tenant's, or until a webhook's token is found. */
    bool has_workflow_token;
    const char *method; /* NULL until the headers are in. */
    const char *path;   /* Still percent-encoded. */
    Buf body;
    Run *run_to_stop; /* If the client hangs up before the reply. A route may set it. */

    /* Not for the routes. */
    struct MHD_Connection *handle;
    void (*on_reply)(struct Exchange *exchange);
    unsigned status;
    const char *media_type;
    Buf reply;
} Exchange;

/* `name` is the decoded part of the path that the route's wildcard matched, if it has one. */
typedef void Route(Exchange *exchange, Str name);

/* A refusal that is the gateway's own: {"detail": sentence, "code": code}. */
typedef struct {
    unsigned status; /* Zero: nothing is refused. */
    const char *code;
    const char *detail;
} Refusal;

extern const Refusal exchange_no_room, exchange_not_found;

/* A header's value, or NULL. */
const char *exchange_header(const Exchange *exchange, const char *name);

/* A query argument, not decoded, or NULL. */
const char *exchange_argument(const Exchange *exchange, const char *name);

/* A route replies exactly once, at once or later. The exchange is valid until then, and not afterwards. */
void exchange_reply(Exchange *exchange, unsigned status, Str json);
void exchange_reply_as(Exchange *exchange, unsigned status, const char *media_type, Str body);
void exchange_refuse(Exchange *exchange, Refusal refusal);

/* False, having refused the request, unless `body` is one JSON value; or one JSON object. */
MUST_USE bool exchange_expect_json(Exchange *exchange, Str body);
MUST_USE bool exchange_expect_object(Exchange *exchange, Str body);

/* The rest is for the server. These two come once the caller is known, and hold it to its limits. */
Refusal exchange_begin_body(Exchange *exchange);
Refusal exchange_add_body(Exchange *exchange, Str more);

/* Hands libmicrohttpd the reply that a route has given. */
MUST_USE bool exchange_queue_reply(const Exchange *exchange);

/* The bytes of a whole reply that closes the connection, for when libmicrohttpd cannot send one. */
void exchange_write_refusal(const Exchange *exchange, Refusal refusal, Buf *out);
