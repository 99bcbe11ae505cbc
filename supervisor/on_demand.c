/*
 * --on-demand: the broker and the store are started by the first call, which most short runs never make. The
 * gateway gets its socket to the broker at once. We hold the other end, and never read it.
 */
#include "supervisor/supervisor.h"

#include <errno.h>
#include <sys/socket.h>

static void on_first_call(int fd, short events, void *supervisor)
{
    (void)fd, (void)events;
    children_start_one(supervisor, ROLE_BROKER);
    children_start_one(supervisor, ROLE_STORE);
}

void on_demand_begin(Supervisor *supervisor)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        fatal("cannot link the gateway to the broker: %s", strerror(errno));
    children_tell(supervisor, ROLE_GATEWAY,
                  &(Message){.type = MSG_LINK, .head.number = ROLE_BROKER, .fds = {pair[0]}});
    close(pair[0]);
    supervisor->held_link = pair[1];
    event_base_once(supervisor->loop, pair[1], EV_READ, on_first_call, supervisor, NULL);
}

void on_demand_end(Supervisor *supervisor)
{
    AUTO_CLOSE int link = take_fd(&supervisor->held_link);
    children_tell(supervisor, ROLE_BROKER,
                  &(Message){.type = MSG_LINK, .head.number = ROLE_GATEWAY, .fds = {link}});
}
