/* Opening broker sessions, and hearing of their ends. Runs in the gateway. */
#include "gateway/broker_link.h"

#include "gateway/nested.h"

#include <stdio.h>
#include <sys/socket.h>

Run *broker_find_session(const Gateway *gateway, int64_t session_id)
{
    Run *run = LIST_FIRST(&gateway->sessions);
    while (run && run->session_id != session_id)
        run = LIST_NEXT(run, session_link);
    return run;
}

static bool on_session_ended(void *owner, Message *message)
{
    Gateway *gateway = owner;
    Run *run = broker_find_session(gateway, message->head.ended.id);
    if (!run)
        return true;
    if (!metrics_count_calls(run->account, message->body))
        return false;
    run->account->usage.calls += message->head.ended.calls;
    run->account->usage.call_bytes += message->head.ended.call_bytes;
    run_on_session_gone(run, message->head.ended.disturbed);
    return true;
}

static void on_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    Gateway *gateway = owner;
    gateway->broker = NULL;
    while (!LIST_EMPTY(&gateway->sessions))
        run_on_session_gone(LIST_FIRST(&gateway->sessions), true);
}

void broker_link(Gateway *gateway, int fd)
{
    static const Handler handlers[MSG_COUNT] = {
        [MSG_SESSION_ENDED] = {on_session_ended}, [MSG_NESTED] = {nested_on_request}};
    static const Peer peer = {handlers, on_closed};
    channel_close(&gateway->broker);
    on_closed(gateway, false);
    gateway->broker = channel_open(gateway->loop, fd, &peer, gateway);
}

/* Clears `head->id` if the broker was not told. */
static int open_session(Account *account, SessionHead *head, Str options)
{
    int pair[2] = {-1, -1};
    head->id = ++account->gateway->last_session_id;
    snprintf(head->data_key, sizeof head->data_key, "%s", account->tenant->data_key);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 ||
        !channel_send(
            account->gateway->broker,
            &(Message){.type = MSG_SESSION, .head.session = *head, .body = options, .fds = {pair[1]}}))
        head->id = 0;
    close_fd(&pair[1]);
    return pair[0];
}

int broker_open_for_run(Run *run)
{
    SessionHead head = {.parent_id = run->parent ? run->parent->session_id : 0,
                        .role = run->role,
                        .started_us = run->started_us,
                        .narrowing = run->narrowing};
    if (run->parent && !head.parent_id) /* It would be taken for a root. */
        return -1;
    memcpy(head.trace_id, run->trace_id.text, sizeof run->trace_id.text);
    memcpy(head.job_claim, run->job_claim.text, sizeof run->job_claim.text);
    int session = open_session(run->account, &head, buf_str(&run->options));
    run->session_id = head.id;
    run->disturbed |= !head.id;
    if (head.id)
        LIST_INSERT_HEAD(&run->account->gateway->sessions, run, session_link);
    return session;
}

int broker_open_for_account(Account *account, int64_t time_ms)
{
    SessionHead head = {.started_us = now_us(), .narrowing = narrowing_default()};
    head.narrowing.grant.limits[LIMIT_TIME_MS] = time_ms;
    memcpy(head.trace_id, uuid_new().text, sizeof(Uuid));
    account->usage.calls++;
    return open_session(account, &head, STR(""));
}
