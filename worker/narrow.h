/* The fields of a request that take something away from the tenant's grant. */
#pragma once

#include "lib/buf.h"
#include "lib/value.h"
#include "messages/protocol.h"
#include "policy/hosts.h"

/*
 * Reads `policy`, `limits`, `allowed_adapters` and `adapters` into `narrowing`, and writes each adapter's
 * other options to `options` as JSON. `hosts` gets those of `adapters.http.allow_hosts`. Fails with
 * ERR_BAD_REQUEST.
 */
MUST_USE bool narrow_read(Heap *heap, Value request, Narrowing *narrowing, Buf *options, HostList *hosts,
                          Error *err);

/* The adapters that a list names. Names that the catalog lacks are passed over. */
AdapterSet adapters_named(Value names);
