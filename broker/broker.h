/* The broker's state, and the two things that it is made of: sessions, and their calls. */
#pragma once

#include "adapters/call.h"
#include "messages/settings.h"

typedef struct Broker {
    struct event_base *loop;
    Settings settings;
    Channel *supervisor, *gateway;
    StoreClient store;
    struct Egress *egress;
    LIST_HEAD(, Command) commands;
    int64_t commands_started;
} Broker;

/* One run's socket. All that is known of the run came from the gateway; nothing here is the worker's word. */
typedef struct Session {
    Broker *broker;
    const Tenant *tenant;
    char trace_id[40];
    Narrowing narrowing;
    Grant grant;
    HostList narrowed_hosts; /* If not empty, a host must be here as well as on the tenant's list. */
    int64_t deadline_ms;
    int64_t calls_made, calls_open;
    Channel *channel;
    struct event *deadline_timer;
    LIST_HEAD(, OpenCall) calls;
} Session;

typedef struct OpenCall {
    Call call; /* First, so that a pointer to it is a pointer to this. */
    Session *session;
    LIST_ENTRY(OpenCall) link;
    int64_t id, started_us;
    const Adapter *adapter; /* NULL if the worker named none that exists. */
    const Verb *verb;
    HostName host;             /* The last one asked for, for the log. */
    Buf withheld;              /* A JSON list, or empty. */
    void (*abort)(void *work); /* Stops what the call is waiting for, without a callback. */
    void *work;
} OpenCall;

static inline OpenCall *open_call_of(Call *call)
{
    return (OpenCall *)call;
}

/* session.c: the handler for the gateway's MSG_SESSION. */
bool session_open(void *broker, Message *message);

/* call.c */
void call_begin(Session *session, const CallHead *head, Str body);
void call_abort(OpenCall *call);

/* command.c: the handlers for the supervisor's messages. */
bool command_on_started(void *broker, Message *message);
bool command_on_ended(void *broker, Message *message);
