/* Sessions. Runs in the broker. A session's peer is a worker, assumed to be compromised; it can only make
 * calls. */
#include "broker/broker.h"

#include "lib/log.h"

#include <stdio.h>

static void report_end(const Session *session)
{
    CallTally used[ADAPTER_PROVIDED_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < ADAPTER_PROVIDED_COUNT; i++)
        if (session->tallies[i].durations.count)
            used[count++] = session->tallies[i];
    channel_send(session->broker->gateway, &(Message){.type = MSG_SESSION_ENDED,
                                                      .head.ended = {session->id, session->calls_made,
                                                                     session->call_bytes, session->disturbed},
                                                      .body = {(const char *)used, count * sizeof *used}});
}

static void session_free(Session *session)
{
    scratch_free(&session->memory);
    buf_free(&session->narrowed_hosts.rules);
    buf_free(&session->mission_tools);
    free(session);
}

static void session_close(Session *session)
{
    while (!LIST_EMPTY(&session->children))
        session_close(LIST_FIRST(&session->children));
    while (!LIST_EMPTY(&session->calls))
        call_abort(LIST_FIRST(&session->calls));
    report_end(session);
    LIST_REMOVE(session, link);
    if (session->parent)
        LIST_REMOVE(session, sibling_link);
    channel_close(&session->channel);
    event_free(session->deadline_timer);
    share_release(session->share);
    generation_release(session->generation);
    session_free(session);
}

void session_close_all(Broker *broker)
{
    while (!LIST_EMPTY(&broker->sessions))
        session_close(LIST_FIRST(&broker->sessions));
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

static bool read_options(Session *session, Str json)
{
    Error err;
    bool ok = json.len == 0 || json_read(&session->memory.heap, json, &session->options, &err);
    Value hosts = map_get(map_get(session->options, STR("http")), STR("allow_hosts"));
    for (size_t i = 0; ok && i < list_len(hosts); i++)
        ok = hosts_add(&session->narrowed_hosts, value_str(list_at(hosts, i)), PORT_ANY, &err);
    return ok;
}

/* The grant is the tenant's, or the parent run's; then less what the request took away. */
static bool derive_grant(Session *session, const SessionHead *head)
{
    Session *parent = head->parent_id ? LIST_FIRST(&session->broker->sessions) : NULL;
    while (parent && parent->id != head->parent_id)
        parent = LIST_NEXT(parent, link);
    session->generation = parent ? parent->generation : session->broker->generation;
    session->tenant = settings_tenant(&session->generation->settings, HEAD_TEXT(head->data_key));
    if (!session->tenant || (head->parent_id && (!parent || parent->tenant != session->tenant)))
        return false;
    if (parent && session->role == LISP_MISSION)
        buf_add(&session->mission_tools, buf_str(&parent->mission_tools));
    session->parent = parent;
    session->root = parent ? parent->root : session;
    session->narrowing = head->narrowing;
    session->grant = parent ? parent->grant : session->tenant->grant;
    grant_narrow(&session->grant, &head->narrowing.grant);
    session->deadline_ms = min_i64(run_deadline_ms(min_i64(head->started_us, now_us()), &session->grant),
                                   parent ? parent->deadline_ms : INT64_MAX);
    return true;
}

bool session_open(void *owner, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_CALL] = {on_call}};
    static const Peer worker = {handlers, on_closed};
    Broker *broker = owner;
    const SessionHead *head = &message->head.session;
    Session *session = must(malloc(sizeof *session));
    *session = (Session){.broker = broker, .id = head->id, .role = (LispRole)head->role};
    scratch_init(&session->memory);
    /* The options began as a worker's words. If they are bad, that run gets no session; the gateway is not at
     * fault. */
    if (message->fds[0] < 0 || !derive_grant(session, head) || !read_options(session, message->body)) {
        report_end(session);
        session_free(session);
        return true;
    }
    snprintf(session->trace_id, sizeof session->trace_id, "%.*s", STR_ARG(HEAD_TEXT(head->trace_id)));
    snprintf(session->job_claim, sizeof session->job_claim, "%.*s", STR_ARG(HEAD_TEXT(head->job_claim)));
    session->generation->users++;
    session->share = share_acquire(broker, session->tenant);
    LIST_INSERT_HEAD(&broker->sessions, session, link);
    if (session->parent)
        LIST_INSERT_HEAD(&session->parent->children, session, sibling_link);
    session->deadline_timer = must(evtimer_new(broker->loop, on_deadline, session));
    session->channel = channel_open(broker->loop, take_fd(&message->fds[0]), &worker, session);
    channel_charge_to(session->channel, &session->share->memory);
    timer_start(session->deadline_timer, session->deadline_ms + 1 - now_ms());
    return true;
}
