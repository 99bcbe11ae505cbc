/* An HTTP client of one running service. It knows nothing of what the requests mean. */
#pragma once

#include "cli/service/http.h"

typedef struct {
    char *base_url;
    char *socket_path; /* NULL for TCP. */
    char *token;       /* NULL for none. */
    bool on_this_machine;
    bool encrypted;
} Client;

/* `address` is an http or https URL, or `unix:PATH`. Nothing is dialled yet. Close it even if this fails. */
MUST_USE bool client_open(Client *client, const char *address, Error *err);
void client_close(Client *client);

/* Every later request carries `token`. Fails, without quoting it, if it is not fit for a header. */
MUST_USE bool client_set_token(Client *client, Str token, Error *err);

/* Sends the request at most once, and appends to the response's body. Any status counts as success. */
MUST_USE bool client_send(const Client *client, Request request, Response *response, Error *err);
