/* Requests to the store. Each is an operation and a row of fields; the first is the tenant's data key. */
#pragma once

#include "lib/buf.h"
#include "messages/channel.h"

#include <sys/queue.h>

/* `quota` is the tenant's storage_bytes. Answers are JSON unless they are said to be fields. */
typedef enum {
    /* The broker's. */
    STORE_QUEUE_PUT,     /* quota, queue, payload */
    STORE_QUEUE_GET,     /* queue, visibility in ms */
    STORE_QUEUE_ACK,     /* queue, receipt */
    STORE_QUEUE_LEN,     /* queue */
    STORE_CACHE_GET,     /* namespace, key */
    STORE_CACHE_SET,     /* namespace, key, value, time to live in ms or 0, quota */
    STORE_CACHE_DELETE,  /* namespace, key */
    STORE_MEMORY_PUT,    /* RecordField */
    STORE_MEMORY_APPEND, /* RecordField */
    STORE_MEMORY_GET,    /* namespace, kind, id */
    STORE_MEMORY_DELETE, /* namespace, kind, id */
    STORE_MEMORY_LIST,   /* ListField. One page. Answers with fields: next start, limit left, offset left,
                            items. */
    STORE_MEMORY_PRUNE,  /* namespace or "". One page. Answers with a bare count. */
    STORE_FOLDER_BYTES,  /* the folder's size, or -1 to leave it. Answers with the bytes used outside it. */
    STORE_JOB_EFFECT,    /* id, claim */
    /* run, outcome or "", items as fields (collection, id and JSON of each), the InspectionLevel if it is the
       run's first or else ABSENT, how long to keep it in ms, inspection_bytes, quota */
    STORE_INSPECTION_ADD,
    STORE_INSPECTION_RUNS, /* the run to start after or "", how many */
    STORE_INSPECTION_OPEN, /* run, the tenant's InspectionLevel */
    STORE_INSPECTION_READ, /* run, collection, id or "", the number to start at, how many */

    /* The gateway's. Those marked "any" are about all tenants, and name none. */
    STORE_USAGE,         /* runs, CPU in us, calls and their bytes, to add. Answers with the totals. */
    STORE_JOB_ADD,       /* JobField */
    STORE_JOB_CLAIM,     /* holder, claim, how many. Answers with fields: id, overlay and request of each. */
    STORE_JOB_FINISH,    /* id, claim, whether it succeeded, result, quota */
    STORE_JOB_ABANDON,   /* id, claim */
    STORE_JOB_GET,       /* id */
    STORE_JOB_LIST,      /* a bit for each JobState, the number to start at, how many */
    STORE_JOB_CANCEL,    /* id */
    STORE_JOB_DELETE,    /* id */
    STORE_DOCUMENT_PUT,  /* kind, name, body, schedules as fields (cron and overlay of each), quota */
    STORE_DOCUMENT_GET,  /* kind, name. Answers with the body as it is. */
    STORE_DOCUMENT_LIST, /* kind */
    STORE_DOCUMENT_DELETE, /* kind, name */
    STORE_TOKEN_SET,       /* workflow, digest or "" */
    STORE_TOKEN_FIND, /* any: workflow, digest. Answers with fields: the tenant and the workflow's body. */
    STORE_LEASE, /* any: holder. Renews it. Answers with the HeldField of its jobs, and of lapsed holders'. */
    STORE_DUE,   /* any. Answers with the DueField of each tenant that has something to see to. */
    STORE_EXPIRE, /* Removes some of what has expired. Answers with the tenant if there may be more. */
    STORE_SCHEDULES_FIRE, /* quota, queued_jobs, how long to keep a job in ms */
    STORE_OPERATION_COUNT,
} StoreOperation;

enum { ABSENT = -1 }; /* For a number that cannot otherwise be negative. */

typedef enum {
    RECORD_NAMESPACE,
    RECORD_KIND,
    RECORD_ID,
    RECORD_PAYLOAD,  /* An object, less its `entries` list. */
    RECORD_ENTRIES,  /* That list, or "". */
    RECORD_METADATA, /* An object, or null. */
    RECORD_SOURCE,
    RECORD_TAGS, /* JSON strings, each followed by a newline. */
    RECORD_VALID_AT_MS,
    RECORD_TTL_MS,
    RECORD_QUOTA,
} RecordField;

typedef enum {
    LIST_NAMESPACE, /* After the first page, with the start that the last one gave. */
    LIST_KIND,
    LIST_ID_PREFIX,
    LIST_SOURCE,
    LIST_TAGS_ANY,
    LIST_TAGS_ALL,
    LIST_CREATED_FROM,
    LIST_CREATED_TO,
    LIST_UPDATED_FROM,
    LIST_UPDATED_TO,
    LIST_VALID_FROM,
    LIST_VALID_TO,
    LIST_LIMIT,
    LIST_OFFSET,
    LIST_FIELD_COUNT,
} ListField;

typedef enum {
    JOB_REQUEST,
    JOB_OVERLAY,
    JOB_WORKFLOW,
    JOB_IDEMPOTENCY_KEY,
    JOB_DIGEST,
    JOB_MAY_REPEAT,
    JOB_STORAGE_QUOTA,
    JOB_QUEUE_QUOTA,
    JOB_KEEP_MS,
} JobField;

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_SUCCEEDED, /* This and the rest are final. */
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_INTERRUPTED,
    JOB_STATE_COUNT,
} JobState;

extern const char *const job_state_names[JOB_STATE_COUNT];

typedef enum { HELD_TENANT, HELD_ID, HELD_CLAIM, HELD_CANCELLING, HELD_FIELD_COUNT } HeldField;
typedef enum { DUE_TENANT, DUE_EXPIRY, DUE_SCHEDULE, DUE_JOBS, DUE_FIELD_COUNT } DueField;

/* What the gateway is told unasked, of this host and of others. It is a hint: it may be lost or repeated. */
typedef enum {
    NEWS_QUEUED = 'q',     /* tenant */
    NEWS_CANCELLING = 'c', /* id */
    NEWS_ENDED = 'e',      /* id */
} News;

enum {
    STORE_NEWS = CALL_STATUS_COUNT, /* For a result's status: its body is lines, each a News and its text. */
};

typedef struct {
    Str text; /* If `text.ptr` is NULL, the field is `number`. */
    int64_t number;
} Field;

enum { FIELDS_MAX = 16 };

#define FIELD_TEXT(value) ((Field){.text = (value).ptr ? (value) : STR("")})
#define FIELD_NUMBER(value) ((Field){.number = (value)})
#define FIELDS(...) (Field[]){__VA_ARGS__}, COUNT_OF(((Field[]){__VA_ARGS__}))

void fields_write(Buf *out, const Field *fields, size_t count);

/* Takes fields from the front of `*bytes`. `kinds` has a `t` for each text and an `n` for each number. */
MUST_USE bool fields_take(Str *bytes, const char *kinds, Field *fields);

/* The same, but false if any bytes are left over. */
MUST_USE bool fields_read(Str bytes, const char *kinds, Field *fields);

/* The asking side. `text` is JSON if the status is CALL_OK, and a sentence otherwise. */
typedef void StoreDone(void *context, CallStatus status, Str text);

typedef struct StoreRequest StoreRequest;

typedef struct {
    Channel *channel;
    STAILQ_HEAD(, StoreRequest) pending; /* The store answers in order. */
    LIST_HEAD(, StoreFlow) flows[256];
    void (*on_news)(void *context, News news, Str text); /* Optional. */
    void *news_context;
} StoreClient;

void store_client_init(StoreClient *client);

/* Takes `fd`, the socket to a new store. Requests that the last one left unanswered fail. */
void store_client_link(StoreClient *client, struct event_base *loop, int fd);

/* `done`, unless NULL, is called once, later. NULL, and no call, if the store is down or the tenant has too
 * much waiting. */
StoreRequest *store_ask(StoreClient *client, const char *tenant, StoreOperation operation,
                        const Field *fields, size_t count, StoreDone *done, void *context);

/* The same, for a tenant that the store has named. It may be one that we do not know. */
StoreRequest *store_ask_for(StoreClient *client, Str tenant, StoreOperation operation, const Field *fields,
                            size_t count, StoreDone *done, void *context);

/* `done` will not be called. The operation happens only if it has already been sent. */
void store_forget(StoreRequest *request);
