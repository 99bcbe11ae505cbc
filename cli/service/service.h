/* The service that a command talks to: a running one, or else a private one. */
#pragma once

#include "cli/root.h"
#include "cli/service/client.h"
#include "cli/service/local_settings.h"

typedef struct {
    Heap *heap;
    Client client;
    int private_socket;         /* -1 for a running service. */
    const Root *root;           /* If set, no file outside it is sent as an include. */
    const char *const *headers; /* For each request that has none of its own. */
} Service;

/* Close it even if this fails. Exits with 2 if --server is no address. */
MUST_USE bool service_open(Service *service, const Invocation *invocation, LocalNeeds needs, Error *err);
void service_close(Service *service);

/*
 * Sends `body`, unless it is null, as the request's JSON, or as its text if it is a string. The result is
 * always an object: the service's, or one like service_failure's if it did not answer. A refusal has
 * `http_status` too.
 */
Value service_call(const Service *service, Request request, Value body);

/* `{ok: false, error, error_kind}`, so that our own failures are printed as the service's are. */
Value service_failure(Heap *heap, const Error *err);

/* Opens the service, makes one call, and closes it. */
Value service_call_once(const Invocation *invocation, LocalNeeds needs, Request request, Value body);
