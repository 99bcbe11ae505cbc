/* One request, as the store's logic sees it. */
#pragma once

#include "broker/store/database.h"

typedef struct {
    Database *database;
    Field tenant;        /* Every statement must select on it. */
    const Field *fields; /* Those after the tenant. */
    int64_t now_ms;      /* Unix time. */
    Buf *reply;          /* JSON, or a sentence if the status is not CALL_OK. */
} Operation;

/* An operation that refuses has changed nothing: others share its transaction. */
typedef CallStatus OperationHandler(const Operation *operation);

/* What a row costs against a quota beyond its text: about what it and its index entries take on disk. */
enum { ROW_OVERHEAD_BYTES = 256 };

/* Counts `bytes` more as the tenant's, or fewer if negative. False, with the reply set, if that passes
 * `quota`. */
MUST_USE bool usage_charge(const Operation *operation, int64_t bytes, int64_t quota);
void usage_refund(const Operation *operation, int64_t bytes);

OperationHandler queue_put, queue_get, queue_ack, queue_len;
