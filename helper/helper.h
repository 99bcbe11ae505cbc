/* One call to the sqlite or fs adapter, as the helper sees it. */
#pragma once

#include "lib/json.h"
#include "messages/protocol.h"

typedef struct {
    Heap *heap;
    unsigned verb;
    Value args;
    Value options; /* The request's for this adapter. Null if it gave none: then nothing is narrowed. */
    int64_t deadline_ms;
    int64_t room_bytes; /* How much more the quota has room for. */
    Buf *reply;         /* JSON, or a sentence if the status is not CALL_OK. */
} Task;

PRINTF_LIKE(3, 4) CallStatus task_fail(const Task *task, CallStatus status, const char *format, ...);
CallStatus task_succeed(const Task *task, Value result);

/* A switch that is off by default once the request has options at all. */
bool task_permits(const Task *task, const char *option);
double task_amount(const Task *task, const char *option, double if_absent);

/* Whether a list option is absent or empty, or has `name` in any case. */
bool task_lists(const Task *task, const char *option, const char *name);

/* files.c and sql.c */
void files_open(void);
CallStatus files_serve(const Task *task);
int64_t files_bytes(void);

CallStatus sql_serve(const Task *task);
int64_t sql_bytes(void);
