/* The fields of a request that take something away from the tenant's grant. */
#pragma once

#include "lib/buf.h"
#include "lib/value.h"
#include "messages/protocol.h"

/*
 * Reads `policy`, `limits`, `allowed_adapters` and `adapters` into `narrowing`, and the hosts of
 * `adapters.http.allow_hosts` into `hosts`, between commas. Fails with ERR_BAD_REQUEST.
 */
MUST_USE bool narrow_read(Value request, Narrowing *narrowing, Buf *hosts, Error *err);
