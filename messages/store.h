/* Requests to the store. Each is an operation and a row of fields, of which the first is the tenant's name.
 */
#pragma once

#include "lib/buf.h"
#include "messages/channel.h"

#include <sys/queue.h>

typedef enum {
    STORE_QUEUE_PUT, /* quota, queue, payload */
    STORE_QUEUE_GET, /* queue, visibility in ms */
    STORE_QUEUE_ACK, /* queue, receipt */
    STORE_QUEUE_LEN, /* queue */
    STORE_OPERATION_COUNT,
} StoreOperation;

typedef struct {
    Str text; /* If `text.ptr` is NULL, the field is `number`. */
    int64_t number;
} Field;

enum { FIELDS_MAX = 16 };

#define FIELD_TEXT(value) ((Field){.text = (value).ptr ? (value) : STR("")})
#define FIELD_NUMBER(value) ((Field){.number = (value)})
#define FIELDS(...) (Field[]){__VA_ARGS__}, COUNT_OF(((Field[]){__VA_ARGS__}))

void fields_write(Buf *out, const Field *fields, size_t count);

/* `kinds` has a `t` for each text and an `n` for each number. False unless `bytes` is exactly that. */
MUST_USE bool fields_read(Str bytes, const char *kinds, Field fields[FIELDS_MAX]);

/* The asking side. `text` is JSON if the status is CALL_OK, and a sentence otherwise. */
typedef void StoreDone(void *context, CallStatus status, Str text);

typedef struct StoreRequest StoreRequest;

typedef struct {
    Channel *channel;
    STAILQ_HEAD(, StoreRequest) pending; /* The store answers in order. */
} StoreClient;

void store_client_init(StoreClient *client);

/* Takes `fd`, the socket to a new store. Requests that the last one left unanswered fail. */
void store_client_link(StoreClient *client, struct event_base *loop, int fd);

/* `done` is called once, later. NULL, and no call, if the store is down or too far behind. */
StoreRequest *store_ask(StoreClient *client, StoreOperation operation, const Field *fields, size_t count,
                        StoreDone *done, void *context);

/* The operation may still happen, but `done` will not be called. */
void store_forget(StoreRequest *request);
