/* A whole worker, from host_main to its exit, inside the fuzzer's process. */
#pragma once

#include "messages/protocol.h"
#include "worker/host.h"

/*
 * The body of a request: `source` under `key`, then the members of the JSON object in `fields`.
 * Without a source it is `fields` alone, whatever they hold.
 */
Buf world_request(const char *key, Str source, Str fields);

/*
 * The reply, which the gateway would have accepted. `answers` has a line for each call in turn: the broker's
 * JSON, or `!` and an error. After those, and for a record, a call gets its own arguments back. The caller
 * frees the reply.
 */
Buf world_serve(HostServe *serve, RequestKind kind, LispRole role, Str request, Str answers);
