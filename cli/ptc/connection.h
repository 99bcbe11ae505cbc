/* A service, and the request that the flags of an `ainl ptc` command describe. */
#pragma once

#include "cli/fields.h"
#include "cli/service/service.h"

typedef enum { PTC_RUN_PROGRAMS, PTC_INSPECT, PTC_ANALYSE } PtcMode;

typedef struct {
    Invocation invocation; /* Without the flags that the mode must not act on. */
    PtcMode mode;
    Service service;
    bool is_open;
    Value body; /* With no program yet. */
} Connection;

#define AUTO_CONNECTION CLEANUP(connection_close)

/* As --inspect-only and --analysis say. */
PtcMode connection_mode(const Invocation *invocation);

/* `manifest` is a path, or NULL. Exits with 2 on flags that the mode cannot take. Close it even if it fails.
 */
MUST_USE bool connection_open(Connection *connection, const Invocation *invocation, PtcMode mode,
                              const char *manifest, Error *err);
void connection_close(Connection *connection);

/* Sets the request's program unless `source` is null, and returns the reply as service_call does. */
Value connection_send(const Connection *connection, Value source);

/* Why it failed, on stderr, with a caret under the program `source` or the component that is at fault. */
void connection_show_failure(const Connection *connection, Value reply, const char *name, Str source);
