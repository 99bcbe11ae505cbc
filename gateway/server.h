/* The HTTP server: connections, and the limits on what a client can make us hold or wait for. */
#pragma once

#include "gateway/gateway.h"

/* Takes `listener`. Each whole request goes to routes_serve. Fatal on failure. */
void server_start(Gateway *gateway, int listener);

/* These two take NULL for a server that has not started. */
void server_stop_accepting(struct Server *server);
bool server_is_quiet(const struct Server *server);
