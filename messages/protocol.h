/*
 * Every message that our processes exchange. A message is a type, a fixed head (one of the structs below, or
 * none), a body of capped length and perhaps descriptors. The socket says who is speaking; no field does.
 * Heads have no padding, so sending one leaks nothing.
 */
#pragma once

#include "lib/histogram.h"
#include "lib/str.h"
#include "policy/grant.h"

#include <signal.h>

#define REQUEST_MAX_BYTES (32 * MIB) /* An HTTP request's body. */
#define PAYLOAD_MAX_BYTES (64 * MIB) /* A run's reply, or an adapter's result. */
#define CALL_MAX_BYTES (16 * MIB)    /* An adapter call, or the body of a remote host's response. */
#define OPTIONS_MAX_BYTES (16 * KIB)
/* Up to this, nothing is refused because others have filled a buffer. */
#define SMALL_MESSAGE_BYTES (64 * KIB)

enum {
    CONTROL_FD = 3, /* Where a child finds its socket to the supervisor, and a worker to the gateway. */
    CALLS_AT_ONCE_MAX = 16,  /* For one run. */
    DEADLINE_GRACE_MS = 250, /* For a worker to report its own timeout before it is killed. */
    CONTENTION_LASTS_MS = 1000,
    NAME_SIZE = 64, /* Of a tenant or a stored workflow. */
    ID_SIZE = 40,   /* A UUID as text. */
    CODE_SIZE = 48, /* Of an error's code. */
    TENANTS_MAX = 100000,
    RUN_DEPTH_MAX = 5, /* Whatever a profile says. */
};

/* A worker can catch no signal, so the one that ends it tells the gateway why. */
enum { SIGNAL_OVER_MEMORY = SIGUSR1, SIGNAL_HOST_MEMORY = SIGUSR2 };

typedef enum { ROLE_GATEWAY, ROLE_BROKER, ROLE_STORE, ROLE_ZYGOTE, ROLE_COUNT } Role;

typedef enum {
    REQUEST_RUN,
    REQUEST_VALIDATE,
    REQUEST_COMPILE,
    REQUEST_AUDIT,
    REQUEST_CAPABILITIES,
    REQUEST_PTC
} RequestKind;

/* What a PTC-Lisp run is for, which decides what the broker does for it (broker/lisp.c). */
typedef enum { LISP_NONE, LISP_PROGRAM, LISP_MISSION, LISP_INSPECT, LISP_ANALYSIS } LispRole;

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
    CALL_NOT_FOUND,
    CALL_CONFLICT,
    CALL_UNAVAILABLE, /* One of our own processes, or the disk, failed. */
    CALL_STATUS_COUNT,
} CallStatus;

typedef enum {
    /* Supervisor and its children. */
    MSG_SETTINGS, /* Body: JSON. The gateway and the broker get it again at each reload. */
    MSG_READY,    /* Confined, and able to serve. */
    MSG_LINK,     /* A socket to another child, replacing any earlier one. */
    MSG_LISTENER,
    MSG_PING, /* Answered with the same. */
    MSG_DRAIN,
    MSG_DRAINED,
    MSG_CONTENDED, /* Runs are coming from more than one tenant. */
    MSG_ROTATE,    /* The zygote asks to be replaced. */
    MSG_WATCH_PIDFD,
    MSG_MEMORY, /* Whether the workers together are near their limit. */
    MSG_HELPER_START,
    MSG_HELPER_STARTED, /* With a socket to it. It is stopped, and its end is reported, as a command's is. */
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
    MSG_RUN,         /* Body: the request, the overlay, and {"env": …, "tools": […]}. */
    MSG_NARROW,      /* Body: the request's options for each adapter, as JSON; or nothing. */
    MSG_WANT_MODULE, /* Body: a path. */
    MSG_MODULE,      /* Whether it is stored. Body: its source. */
    MSG_WANT_BROKER,
    MSG_BROKER,
    MSG_RESULT, /* Body: the HTTP reply. */

    /* Gateway and broker; then whoever holds the session's socket, and the broker. */
    MSG_SESSION,       /* Body: as MSG_NARROW. */
    MSG_CALL,          /* Body: JSON, [arguments, context]. */
    MSG_CALL_RESULT,   /* Body: the result as JSON or an error's text, then the withheld paths as JSON. */
    MSG_SESSION_ENDED, /* Its calls are all over. Body: a CallTally for each adapter used. */
    MSG_NESTED,        /* Asks for a worker below a session's. Body: the request, or a workflow's overlay. */
    MSG_NESTED_RESULT, /* Its HTTP status. Body: its reply. */

    /* Broker and helper. */
    MSG_FOLDER,        /* Body: JSON, [arguments, the request's options]. */
    MSG_FOLDER_RESULT, /* Body: JSON, or an error's text. */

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
    int64_t crowded; /* Its tenant has other long runs. */
} WatchHead;

typedef struct {
    int64_t id;
    int64_t status; /* As waitpid gives it, or a CallStatus, or an HTTP status. */
    union {
        int64_t tail_bytes;   /* MSG_CALL_RESULT: the length of the withheld paths. */
        int64_t cpu_us;       /* MSG_EXITED */
        int64_t folder_bytes; /* MSG_FOLDER_RESULT */
    };
} StatusHead;

typedef struct {
    int64_t kind; /* RequestKind */
    int64_t role; /* LispRole */
    int64_t started_us;
    int64_t overlay_bytes; /* A JSON object whose `label` and `frame` are laid over a stored request. */
    int64_t context_bytes;
    int64_t hosts_bytes; /* The last of those: the rules of the tenant's HostList, for a check's warnings. */
    Grant grant;
    char trace_id[ID_SIZE];
} RunHead;

typedef struct {
    int64_t outcome;
    char code[CODE_SIZE];
} ResultHead;

typedef struct {
    int64_t id;
    int64_t parent_id;            /* Zero unless it is nested. */
    int64_t role;                 /* LispRole */
    char job_claim[ID_SIZE];      /* Empty unless it is a job, whose id is then the trace id. */
    char data_key[2 * NAME_SIZE]; /* The tenant's. Its name alone could by now be a successor's. */
    char trace_id[ID_SIZE];
    int64_t started_us;
    Narrowing narrowing;
} SessionHead;

typedef struct {
    int64_t id;
    int64_t author_retries;
    char adapter[32];
    char verb[32];
} CallHead;

typedef struct {
    uint64_t adapter; /* An AdapterId. */
    uint64_t denials;
    Histogram durations;
} CallTally;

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
        int64_t adapter; /* Whose command: an AdapterId. */
    } command;
    struct {
        int64_t id;
        char tenant[2 * NAME_SIZE]; /* Its data key; or the key of a place that the operator named. */
    } helper;
    struct {
        int64_t id, calls, call_bytes;
        int64_t disturbed; /* A call failed because one of our own processes did. */
    } ended;
    struct {
        int64_t id, session_id;
        char workflow[NAME_SIZE]; /* Empty for PTC-Lisp. */
    } nested;
    struct {
        int64_t adapter, verb, deadline_ms;
        int64_t allowed_bytes; /* What the folder may grow to. */
    } folder;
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
