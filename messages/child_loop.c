/* The socket to the supervisor, for children with an event loop (declared in child.h). */
#include "messages/child.h"

static Channel *supervisor;

static void on_orphaned(void *owner, bool misbehaved)
{
    (void)owner;
    _exit(misbehaved);
}

Channel *child_serve(struct event_base *loop, const Handler *handlers, void *owner)
{
    static Peer peer = {.on_closed = on_orphaned};
    peer.handlers = handlers;
    child_ready();
    supervisor = channel_open(loop, CONTROL_FD, &peer, owner);
    return supervisor;
}

bool child_on_ping(void *owner, Message *message)
{
    (void)owner;
    return channel_send(supervisor, message);
}
