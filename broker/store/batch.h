/* Requests that share a transaction. */
#pragma once

#include "broker/store/operations.h"

typedef struct {
    const OperationRow *row;
    char *bytes; /* What `fields` point into. */
    Field fields[FIELDS_MAX];
    CallStatus status;
    Buf answer;
} Request;

enum { BATCH_MAX = 256, BATCH_MAX_BYTES = 16 * MIB };

/*
 * Carries out the first few of `count` requests, at least one and at most BATCH_MAX, and says how many. Each
 * of those has its status and answer, and what it changed is on disk. Their news is added to `news`.
 */
size_t batch_run(Database *database, Request *requests, size_t count, Buf *news);
