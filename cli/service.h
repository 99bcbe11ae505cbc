/* The service that a command talks to: the one that --server names, or else a private one. */
#pragma once

#include "cli/client.h"
#include "cli/local_settings.h"

typedef struct {
    Heap *heap;
    Client client;
    int private_socket; /* -1 with --server. */
} Service;

/* Close it even if this fails. Exits with 2 if --server is no address. */
MUST_USE bool service_open(Service *service, const Invocation *invocation, StateUse state, Error *err);
void service_close(Service *service);

/*
 * Sends `body`, unless it is null, as the request's JSON. The result is always an object: the service's, or
 * one like service_failure's if it refused the request or did not answer.
 */
Value service_call(const Service *service, Request request, Value body);

/* `{ok: false, error, error_kind}`, so that our own failures are printed as the service's are. */
Value service_failure(Heap *heap, const Error *err);
