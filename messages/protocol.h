/*
 * Every message that our processes exchange. A message is a type, a fixed head (one of the structs below, or
 * none), a body of capped length and perhaps descriptors. The socket says who is speaking; no field does.
 * Heads have no padding, so sending one leaks nothing.
 */
#pragma once

#include "lib/str.h"
#include "policy/grant.h"

#include <signal.h>

#define REQUEST_MAX_BYTES (32 * MIB) /* An HTTP request's body. */
#define PAYLOAD_MAX_BYTES (64 * MIB) /* A run's reply, or an adapter's result. */
#define CALL_MAX_BYTES (16 * MIB)    /* An adapter call, or the body of a remote host's response. */
#define NARROW_HOSTS_MAX_BYTES (16 * KIB)

enum {
    CONTROL_FD = 3, /* Where a child finds its socket to the supervisor, and a worker to the gateway. */
    CALLS_AT_ONCE_MAX = 16,  /* For one run. */
    DEADLINE_GRACE_MS = 250, /* For a worker to report its own timeout before it is killed. */
    TENANT_NAME_SIZE = 64,
};

/* A worker can catch no signal, so the one that ends it tells the gateway why. */
enum { SIGNAL_OVER_MEMORY = SIGUSR1, SIGNAL_HOST_MEMORY = SIGUSR2 };

typedef enum { ROLE_GATEWAY, ROLE_BROKER, ROLE_STORE, ROLE_ZYGOTE, ROLE_COUNT } Role;

typedef enum {
    REQUEST_RUN,
    REQUEST_VALIDATE,
    REQUEST_COMPILE,
    REQUEST_CAPABILITIES,
    REQUEST_PTC
} RequestKind;

/* How a request ended. The gateway picks the HTTP status and the log event from this. */
typedef enum {
    OUTCOME_OK,         /* 200 */
    OUTCOME_FAILED,     /* 200, with ok:false */
    OUTCOME_REFUSED,    /* 403: policy */
    OUTCOME_UNREADABLE, /* 400: not UTF-8, or nested too deeply */
    OUTCOME_INVALID,    /* 422: empty, not JSON, or not an object */
    OUTCOME_COUNT,
} Outcome;

/* How an adapter call, or a request to the store, ended. */
typedef enum {
    CALL_OK,
    CALL_FAILED,
    CALL_BAD_ARGUMENTS,
    CALL_DENIED,
    CALL_OVER_QUOTA,
    CALL_OVER_COUNT,
    CALL_OVER_TIME,
    CALL_STATUS_COUNT,
} CallStatus;

typedef enum {
    /* Supervisor and its children. */
    MSG_SETTINGS, /* Body: JSON. */
    MSG_READY,    /* Confined, and able to serve. */
    MSG_LINK,     /* A socket to another child, replacing any earlier one. */
    MSG_LISTENER,
    MSG_ROTATE, /* The zygote asks to be replaced. */
    MSG_WATCH_PIDFD,
    MSG_COMMAND_START,
    MSG_COMMAND_STARTED, /* With its stdin, stdout and stderr. */
    MSG_COMMAND_STOP,
    MSG_COMMAND_ENDED,

    /* Gateway and zygote. */
    MSG_SPAWN,
    MSG_WORKER,
    MSG_NO_WORKER, /* The fork failed. */
    MSG_WATCH,
    MSG_EXITED,
    MSG_RETIRE, /* No more workers are wanted: exit after the last. */

    /* Gateway and worker. */
    MSG_RUN,    /* Body: the request, then the tenant's `env` as JSON. */
    MSG_NARROW, /* Body: the request's hosts, between commas. */
    MSG_WANT_BROKER,
    MSG_BROKER,
    MSG_RESULT, /* Body: the HTTP reply. */

    /* Gateway and broker; then whoever holds the session's socket, and the broker. */
    MSG_SESSION,     /* Body: as MSG_NARROW. */
    MSG_CALL,        /* Body: JSON, [arguments, context]. */
    MSG_CALL_RESULT, /* Body: the result as JSON or an error's text, then the withheld paths as JSON. */

    /* The store and its clients. */
    MSG_STORE,        /* Body: fields (store.h). */
    MSG_STORE_RESULT, /* Body: JSON, or an error's text. */

    MSG_COUNT,
} MessageType;

/* What a request takes away from its tenant's grant. */
typedef struct {
    Grant grant;
    int64_t http_timeout_ms;
    int64_t http_max_response_bytes;
} Narrowing;

typedef struct {
    int64_t pid; /* As the zygote numbers it. */
    int64_t kill_at_ms;
    int64_t memory_bytes;
} WatchHead;

typedef struct {
    int64_t id;
    int64_t status;     /* As waitpid gives it, or a CallStatus. */
    int64_t tail_bytes; /* Of MSG_CALL_RESULT: the length of the withheld paths. */
} StatusHead;

typedef struct {
    int64_t kind; /* RequestKind */
    int64_t started_us;
    int64_t env_bytes;
    Grant grant;
    char trace_id[40];
} RunHead;

typedef struct {
    int64_t outcome;
    char code[48];
} ResultHead;

typedef struct {
    char tenant[TENANT_NAME_SIZE];
    char trace_id[40];
    int64_t started_us;
    Narrowing narrowing;
} SessionHead;

typedef struct {
    int64_t id;
    int64_t author_retries;
    char adapter[32];
    char verb[32];
} CallHead;

typedef union {
    int64_t number; /* Layers, a Role, a count, a pid, an id, a StoreOperation or a CallStatus. */
    WatchHead watch;
    StatusHead status;
    RunHead run;
    Narrowing narrowing;
    ResultHead result;
    SessionHead session;
    CallHead call;
    struct {
        int64_t id, kill_at_ms;
    } command;
} MessageHead;

enum { MESSAGE_FDS_MAX = 3 };

typedef struct {
    MessageType type;
    MessageHead head;
    Str body;
    Str tail;                 /* When sending: more of the body. A receiver finds both in `body`. */
    int fds[MESSAGE_FDS_MAX]; /* As many as the type carries. Sending does not close them. */
} Message;

typedef struct {
    size_t head_bytes;
    size_t body_max_bytes;
    size_t fd_count;
} MessageShape;

extern const MessageShape message_shapes[MSG_COUNT];

/* A text field of a head. Its sender is not trusted to have ended it. */
#define HEAD_TEXT(field) ((Str){(field), strnlen((field), sizeof(field))})

/* What a request that asks for nothing gets. */
Narrowing narrowing_default(void);

/* How much of a response the request wants, within our own limit. */
size_t response_max_bytes(const Narrowing *narrowing);

/* When a run that started then must end, on the now_ms() clock. */
int64_t run_deadline_ms(int64_t started_us, const Grant *grant);

/* What the kernel and the supervisor hold a worker to: its budget, plus its stack and malloc's waste. */
int64_t run_memory_ceiling(const Grant *grant);
