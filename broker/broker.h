/* The broker's state, and the two things that it is made of: sessions, and their calls. */
#pragma once

#include "adapters/call.h"
#include "messages/settings.h"
#include "messages/turns.h"

/* The configuration as of one start or reload, and the connections made under it. */
typedef struct {
    Settings settings;
    struct Egress *egress;
    size_t users; /* Its sessions, and the broker while it is the newest. */
} Generation;

typedef struct Share {
    LIST_ENTRY(Share) link;
    char data_key[2 * NAME_SIZE];
    size_t users;  /* Its sessions. */
    Budget memory; /* Open calls, commands' output, and results that a worker has not taken. */
    Turns turns;   /* For large calls. */
} Share;

typedef struct Broker {
    struct event_base *loop;
    Generation *generation; /* For new sessions. */
    Channel *supervisor, *gateway;
    bool has_store;
    StoreClient store;
    LIST_HEAD(, Session) sessions;
    LIST_HEAD(, Share) shares;
    LIST_HEAD(, Command) commands;
    LIST_HEAD(, Folder) folders;
    LIST_HEAD(, Nested) nested;
    int64_t last_id; /* For commands, helpers and nested runs. */
} Broker;

/* One run's socket. All that is known of the run came from the gateway; nothing here is the worker's word. */
typedef struct Session {
    Broker *broker;
    LIST_ENTRY(Session) link;
    int64_t id;
    Generation *generation;
    Share *share;
    const Tenant *tenant;
    char trace_id[ID_SIZE];
    LispRole role;
    Buf mission_tools; /* Names, one a line: a mission's own, or those offered to the mission below. */
    bool has_manifest, is_recorded;
    Channel *channel;
    struct event *deadline_timer;
    LIST_HEAD(, OpenCall) calls;
    int64_t calls_open;

    /* A nested run's session ends no later than its parent's. Its calls are counted at the root. */
    struct Session *parent, *root;
    LIST_HEAD(, Session) children;
    LIST_ENTRY(Session) sibling_link;

    Narrowing narrowing;
    Grant grant;
    int64_t deadline_ms;
    Scratch memory;
    Value options;           /* The request's, under each adapter's name. */
    HostList narrowed_hosts; /* If not empty, a host must be here, and in each parent's, as well as on the
                                tenant's list. */
    int64_t tool_calls;      /* Its own and its descendants'. */
    MemoryCounts memory_counts;
    CallTally tallies[ADAPTER_PROVIDED_COUNT];

    /* Kept at the root. */
    char job_claim[ID_SIZE]; /* Emptied once the job's first effect is on record. */
    int64_t calls_made, call_bytes;
    bool disturbed;
} Session;

typedef struct OpenCall {
    Call call; /* First, so that a pointer to it is a pointer to this. */
    Session *session;
    LIST_ENTRY(OpenCall) link;
    Turn turn;
    size_t charged_bytes;
    int64_t id, started_us;
    const Verb *verb;   /* NULL, like the call's adapter, if the worker named none that exists. */
    HostName host;      /* The last one asked for, for the log. */
    const char *reason; /* Why it was denied, for the log. */
    Buf withheld;       /* A JSON list, or empty. */
    CallStoreDone *store_done;
    void (*abort)(void *work); /* Stops what the call is waiting for, without a callback. */
    void *work;
} OpenCall;

static inline OpenCall *open_call_of(Call *call)
{
    return (OpenCall *)call;
}

/* generation.c */
Generation *generation_new(struct event_base *loop, Str settings);
void generation_release(Generation *generation);

/* audit.c */
#define CALL_ABORTED CALL_STATUS_COUNT
void audit_call(const OpenCall *open, CallStatus status, Str result);

/* session.c */
bool session_open(void *broker, Message *message); /* The handler for the gateway's MSG_SESSION. */
void session_close_all(Broker *broker);

/* share.c */
Share *share_acquire(Broker *broker, const Tenant *tenant);
void share_release(Share *share);
bool share_has_room(const Share *share, size_t bytes);
void share_start_call(OpenCall *open, Str body); /* Now, later, or never. */
void share_resume_call(OpenCall *open);          /* One that was put off, with its body in `kept`. */

/* dispatch.c */
void call_start(OpenCall *open, Str body); /* One that has been admitted. */
void call_begin(Session *session, const CallHead *head, Str body);

/* call.c */
void call_end(Call *call, CallStatus status, Str text);
void call_abort(OpenCall *call);

/* The handlers for answers: from the supervisor (command.c, folder.c) and from the gateway (nested.c). */
bool command_on_started(void *broker, Message *message);
bool command_on_ended(void *broker, Message *message);
bool folder_on_started(void *broker, Message *message);
void folder_on_helper_ended(Broker *broker, int64_t id);
bool nested_on_result(void *broker, Message *message);
