/*
 * What the gateway, broker, store and zygote can ask of the supervisor, which distrusts them all. The table
 * at the end is everything, and no message in it has a body.
 */
#include "supervisor/supervisor.h"

#include "lib/log.h"
#include "supervisor/notify.h"

#include <errno.h>
#include <sys/socket.h>

/* Who gets a socket to whom. */
static const Role links[][2] = {{ROLE_BROKER, ROLE_STORE},
                                {ROLE_GATEWAY, ROLE_ZYGOTE},
                                {ROLE_GATEWAY, ROLE_STORE},
                                {ROLE_GATEWAY, ROLE_BROKER}};
enum { LINKS_ON_DEMAND = 2 };

static void link_posts(const Post *first, const Post *second)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        fatal("cannot link %s to %s: %s", first->name, second->name, strerror(errno));
    channel_send(first->holder->channel,
                 &(Message){.type = MSG_LINK, .head.number = second->role, .fds = {pair[0]}});
    channel_send(second->holder->channel,
                 &(Message){.type = MSG_LINK, .head.number = first->role, .fds = {pair[1]}});
    close(pair[0]);
    close(pair[1]);
}

static bool is_ready(const Post *post)
{
    return post->holder && post->holder->ready;
}

/* Of those that have been started. */
static bool all_ready(const Supervisor *supervisor)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (supervisor->posts[role].started_ms && !is_ready(&supervisor->posts[role]))
            return false;
    return true;
}

static void open_for_requests(Supervisor *supervisor)
{
    supervisor->serving = true;
    if (supervisor->config.check_only) {
        event_base_loopbreak(supervisor->loop);
        return;
    }
    if (supervisor->config.on_demand)
        on_demand_begin(supervisor);
    children_tell(supervisor, ROLE_GATEWAY,
                  &(Message){.type = MSG_MEMORY, .head.number = supervisor->near_memory_limit});
    channel_send(supervisor->posts[ROLE_GATEWAY].holder->channel,
                 &(Message){.type = MSG_LISTENER, .fds = {supervisor->listener.fd}});
    LOG_EVENT(LOG_ROUTINE, "ready", LOG_TEXT("listen", supervisor->listener.name),
              LOG_TEXT("profile", supervisor->config.profile_name));
    notify("READY=1");
}

static bool on_ready(void *owner, Message *message)
{
    (void)message;
    Child *child = owner;
    Supervisor *supervisor = child->post->supervisor;
    if (child->ready)
        return false;
    child->ready = true;
    child->pings_unanswered = 0;

    for (size_t i = 0; i < (supervisor->config.on_demand ? LINKS_ON_DEMAND : COUNT_OF(links)); i++) {
        Post *first = &supervisor->posts[links[i][0]];
        Post *second = &supervisor->posts[links[i][1]];
        if ((child->post == first || child->post == second) && is_ready(first) && is_ready(second))
            link_posts(first, second);
    }
    if (supervisor->held_link >= 0 && is_ready(&supervisor->posts[ROLE_BROKER]) && all_ready(supervisor))
        on_demand_end(supervisor);
    if (supervisor->serving ? child->post->role == ROLE_GATEWAY : all_ready(supervisor))
        open_for_requests(supervisor);
    return true;
}

static bool has_caught_up(const Post *post)
{
    return is_ready(post) && post->holder->pings_unanswered == 0;
}

static bool on_ping(void *owner, Message *message)
{
    (void)message;
    Child *child = owner;
    Supervisor *supervisor = child->post->supervisor;
    if (!child->ready || child->pings_unanswered == 0)
        return false;
    child->pings_unanswered--;
    if (has_caught_up(&supervisor->posts[ROLE_GATEWAY]) && has_caught_up(&supervisor->posts[ROLE_BROKER]))
        reload_on_children_heard(supervisor);
    return true;
}

static bool on_drained(void *owner, Message *message)
{
    (void)message;
    Supervisor *supervisor = ((Child *)owner)->post->supervisor;
    return supervisor->is_draining && event_base_loopbreak(supervisor->loop) == 0;
}

static bool on_contended(void *owner, Message *message)
{
    (void)message;
    ((Child *)owner)->post->supervisor->contended_until_ms = now_ms() + CONTENTION_LASTS_MS;
    return true;
}

/* If a worker cannot be watched, it ends with its zygote. */
static bool on_watch(void *owner, Message *message)
{
    return watch_start(((Child *)owner)->post->supervisor, take_fd(&message->fds[0]), message->head.watch);
}

/* The old zygote loses its post, but lives on until its last worker has gone. */
static bool on_rotate(void *owner, Message *message)
{
    (void)message;
    Child *old = owner;
    if (old->post->holder != old || !old->ready)
        return false;
    children_start_one(old->post->supervisor, ROLE_ZYGOTE);
    return true;
}

static bool on_command_start(void *owner, Message *message)
{
    const MessageHead *head = &message->head;
    Supervisor *supervisor = ((Child *)owner)->post->supervisor;
    if (message->type == MSG_HELPER_START)
        return command_start_helper(supervisor, head->helper.id, HEAD_TEXT(head->helper.tenant));
    return command_start(supervisor, head->command.id, head->command.adapter, head->command.kill_at_ms);
}

static bool on_command_stop(void *owner, Message *message)
{
    command_stop(((Child *)owner)->post->supervisor, message->head.number);
    return true;
}

/* Whether it is exiting or has lied, it is finished. Its exit brings the restart. */
static void on_closed(void *owner, bool misbehaved)
{
    Child *child = owner;
    child->channel = NULL;
    child->ready = false;
    if (misbehaved)
        LOG_EVENT(LOG_TROUBLE, "child_misbehaved", LOG_TEXT("child", child->post->name));
    kill(child->pid, SIGKILL);
}

static const Handler handlers[ROLE_COUNT][MSG_COUNT] = {
    [ROLE_GATEWAY] = {[MSG_READY] = {on_ready},
                      [MSG_DRAINED] = {on_drained},
                      [MSG_CONTENDED] = {on_contended},
                      [MSG_PING] = {on_ping}},
    [ROLE_BROKER] = {[MSG_READY] = {on_ready},
                     [MSG_PING] = {on_ping},
                     [MSG_COMMAND_START] = {on_command_start},
                     [MSG_HELPER_START] = {on_command_start},
                     [MSG_COMMAND_STOP] = {on_command_stop}},
    [ROLE_STORE] = {[MSG_READY] = {on_ready}, [MSG_PING] = {on_ping}},
    [ROLE_ZYGOTE] = {[MSG_READY] = {on_ready},
                     [MSG_PING] = {on_ping},
                     [MSG_WATCH_PIDFD] = {on_watch},
                     [MSG_ROTATE] = {on_rotate}},
};

Peer requests_peer(Role role)
{
    return (Peer){handlers[role], on_closed};
}
