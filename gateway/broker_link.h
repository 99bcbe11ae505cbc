/* The gateway's socket to the broker, on which it says whose each session is. */
#pragma once

#include "gateway/gateway.h"
#include "lib/uuid.h"

/* Takes `fd`. */
void broker_link(Gateway *gateway, int fd);

/*
 * A socket on which calls are made as `tenant`, less what `narrowing` and `hosts` take away; or -1.
 * While the broker is down, it is a socket whose peer has closed.
 */
int broker_open_session(Gateway *gateway, const Tenant *tenant, const Uuid *trace_id, int64_t started_us,
                        const Narrowing *narrowing, Str hosts);

/* The tenant's grant, less the adapters that have nowhere to go. For /capabilities. */
Grant broker_usable_grant(const Gateway *gateway, const Tenant *tenant);
