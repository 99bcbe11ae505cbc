/* The store's logic: one handler for each StoreOperation, and what they share. */
#pragma once

#include "broker/store/database.h"

typedef struct {
    Database *database;
    Field tenant;        /* Every statement selects on it, or on a position that such a statement gave. */
    const Field *fields; /* Those after the tenant. */
    int64_t now_ms;      /* Unix time. */
    Buf *reply;          /* The answer, or a sentence if the status is not CALL_OK. */
    Buf *news;
} Operation;

/* An operation that refuses has changed nothing: others share its transaction. */
typedef CallStatus OperationHandler(const Operation *operation);

typedef struct {
    const char *kinds; /* Of its fields, the tenant first. */
    OperationHandler *run;
    Role client;
    bool needs_no_lock; /* It reads with one statement, or waits for no row of a tenant's. */
} OperationRow;

/* NULL if there is no such operation, or it is not that client's to ask for. */
const OperationRow *operation_row(int64_t number, Role client);

static inline CallStatus operation_answer(const Operation *operation, CallStatus status, const char *text)
{
    buf_add_c(operation->reply, text);
    return status;
}

static inline void operation_announce(const Operation *operation, News news, Str text)
{
    buf_printf(operation->news, "%c%.*s\n", news, STR_ARG(text));
}

/* SQL for the positions of the first `rows`, by `order`: no more begin once they have `bytes` together. */
#define FIRST_WITHIN(rows, order, bytes)                                                                     \
    "SELECT position FROM (SELECT position, SUM(bytes) OVER (ORDER BY " order                                \
    ", position) - bytes AS bytes_before FROM " rows ") AS sums WHERE bytes_before < " bytes

/* Adds a comma unless a list has only just been opened. */
static inline void operation_separate(const Operation *operation)
{
    buf_add_c(operation->reply, str_ends(buf_str(operation->reply), "[") ? "" : ",");
}

/* What a row costs against a quota beyond its text: about what it and its index entries take on disk. */
enum { ROW_OVERHEAD_BYTES = 256 };

/* The overhead, and the text of these fields. */
int64_t usage_cost(const Field *fields, size_t count);

/* Counts `bytes`, which may be negative, as the tenant's. False, with the reply set, beyond `quota`. */
MUST_USE bool usage_charge(const Operation *operation, int64_t bytes, int64_t quota);
void usage_refund(const Operation *operation, int64_t bytes);

/* As job_add, from JobField, but with no answer unless it refuses. */
CallStatus job_create(const Operation *operation, const Field *given, Str id);

OperationHandler usage_add, usage_folder;
OperationHandler queue_put, queue_get, queue_ack, queue_len;
OperationHandler cache_get, cache_set, cache_delete;
OperationHandler memory_put, memory_append, memory_get, memory_delete, memory_list, memory_prune;
OperationHandler job_add, job_claim, job_effect, job_finish, job_abandon, job_cancel;
OperationHandler job_get, job_list, job_delete;
OperationHandler stored_put, stored_get, stored_list, stored_delete, token_set, token_find;
OperationHandler inspection_add, inspection_list, inspection_describe, inspection_page;
OperationHandler schedules_fire, upkeep_lease, upkeep_due, upkeep_expire;

/* Removes some of the recorded runs that have expired. True if there may be more. */
bool inspection_expire(const Operation *operation);

/* `wanted` is a run of fields. False, with the reply set, if one is malformed or there are too many. */
MUST_USE bool schedules_check(const Operation *operation, Str wanted);

/* Makes the workflow's schedules those of `wanted`. One that stays keeps its next tick. */
void schedules_replace(const Operation *operation, Field workflow, Str wanted);
