/* Sessions. Runs in the broker. A session's peer is a worker, assumed to be compromised; it can only make
 * calls. */
#include "broker/broker.h"

#include "lib/log.h"

#include <stdio.h>

static void session_close(Session *session)
{
    while (!LIST_EMPTY(&session->calls))
        call_abort(LIST_FIRST(&session->calls));
    channel_close(&session->channel);
    event_free(session->deadline_timer);
    buf_free(&session->narrowed_hosts.rules);
    free(session);
}

static void on_closed(void *owner, bool misbehaved)
{
    Session *session = owner;
    session->channel = NULL;
    if (misbehaved)
        LOG_EVENT(LOG_TROUBLE, "worker_misbehaved", LOG_TEXT("trace_id", session->trace_id),
                  LOG_TEXT("tenant", session->tenant->name));
    session_close(session);
}

/* The worker takes the end of its session, with the clock past its deadline, as its timeout. */
static void on_deadline(int fd, short events, void *owner)
{
    (void)fd, (void)events;
    Session *session = owner;
    if (now_ms() > session->deadline_ms)
        session_close(session);
    else
        timer_start(session->deadline_timer, session->deadline_ms + 1 - now_ms());
}

/* A worker that sends calls without reading their results would have us hold them all. */
static bool on_call(void *owner, Message *message)
{
    Session *session = owner;
    if (session->calls_open + (int64_t)channel_backlog_count(session->channel) >= CALLS_AT_ONCE_MAX)
        return false;
    call_begin(session, &message->head.call, message->body);
    return true;
}

bool session_open(void *broker, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_CALL] = {on_call}};
    static const Peer worker = {handlers, on_closed};
    const SessionHead *head = &message->head.session;
    const Tenant *tenant = settings_tenant(&((Broker *)broker)->settings, HEAD_TEXT(head->tenant));
    HostList hosts = {0};
    Error err;
    /* The narrowing began as a worker's words. If they are bad, that run gets no session; the gateway is not
     * at fault. */
    if (!tenant || message->fds[0] < 0 || !hosts_add_requested(&hosts, message->body, &err)) {
        buf_free(&hosts.rules);
        return true;
    }
    Session *session = must(malloc(sizeof *session));
    *session = (Session){.broker = broker,
                         .tenant = tenant,
                         .narrowing = head->narrowing,
                         .grant = tenant->grant,
                         .narrowed_hosts = hosts};
    snprintf(session->trace_id, sizeof session->trace_id, "%.*s", STR_ARG(HEAD_TEXT(head->trace_id)));
    grant_narrow(&session->grant, &head->narrowing.grant);
    session->deadline_ms = run_deadline_ms(min_i64(head->started_us, now_us()), &session->grant);
    session->deadline_timer = must(evtimer_new(session->broker->loop, on_deadline, session));
    session->channel = channel_open(session->broker->loop, take_fd(&message->fds[0]), &worker, session);
    timer_start(session->deadline_timer, session->deadline_ms + 1 - now_ms());
    return true;
}
