/* One call to the sqlite or fs adapter, as the helper sees it. */
#pragma once

#include "lib/json.h"
#include "messages/protocol.h"

#define REPLY_MAX_BYTES (PAYLOAD_MAX_BYTES / 2)

/* What the working folder holds. */
typedef struct {
    const char *files;          /* The root of fs; NULL if this helper serves no files. */
    const char *database;       /* NULL if it serves no SQL. */
    bool is_operators;          /* It has no quota, and nothing of ours is kept in it. */
    bool is_shared;             /* Other hosts may have it open. */
    struct sqlite3 *connection; /* To the database, from its first use. */
    bool is_set_up;
} Layout;

typedef struct {
    Layout *layout;
    Heap *heap;
    unsigned verb;
    Value args;
    Value options; /* The request's for this adapter. Null if it gave none: then nothing is narrowed. */
    int64_t deadline_ms;
    int64_t room_bytes;  /* How much more the quota has room for. */
    int64_t grown_bytes; /* How much the call has added to the files; negative if it has freed some. */
    Buf *reply;          /* JSON, or a sentence if the status is not CALL_OK. */
} Task;

/*
 * serve.c. A request for neither adapter asks only for the folder's size. Only those and writes set
 * `*folder_bytes`.
 */
CallStatus serve_request(Layout *layout, const Message *request, Buf *reply, int64_t *folder_bytes);

/* task.c */
PRINTF_LIKE(3, 4) CallStatus task_fail(const Task *task, CallStatus status, const char *format, ...);
CallStatus task_fail_from_errno(const Task *task, const char *action);
CallStatus task_fail_over_quota(const Task *task);

/* A result is written straight into the reply while it has room. task_answer adds the last of it. */
bool task_has_room_to_reply(const Task *task);
CallStatus task_answer(const Task *task, const char *json);

/* A switch that is off by default once the request has options at all. */
bool task_permits(const Task *task, const char *option);
double task_amount(const Task *task, const char *option, double if_absent);

/* Whether a list option is absent or empty, or has `name` in any case. */
bool task_lists(const Task *task, const char *option, const char *name);

/* files.c and sql.c */
CallStatus files_serve(Task *task);
CallStatus sql_serve(Task *task);
int64_t sql_bytes(Layout *layout);

/* ledger.c: runs `serve`, unless it is NULL, as the folder's only writer. Sets `*bytes` to its size after. */
CallStatus ledger_serve(Task *task, CallStatus (*serve)(Task *task), int64_t allowed_bytes, int64_t *bytes);
