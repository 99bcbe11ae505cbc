/* Descriptors on a channel, over a socket pair. */
#include "messages/channel.h"
#include "messages/wire.h"
#include "tests/unit/check.h"

#include <sys/socket.h>

typedef struct {
    size_t fds_delivered;
    bool misbehaved;
} Heard;

static bool on_message(void *heard, Message *message)
{
    ((Heard *)heard)->fds_delivered += message->type == MSG_LISTENER && message->fds[0] >= 0;
    return true;
}

static void on_closed(void *heard, bool misbehaved)
{
    ((Heard *)heard)->misbehaved = misbehaved;
}

/* Sends a message of `type` in two halves, each with `fd_count` descriptors, or whole; and then hangs up. */
static Heard hear(MessageType type, size_t fd_count, bool in_halves)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_PING] = {on_message}, [MSG_LISTENER] = {on_message}};
    static const Peer peer = {handlers, on_closed};
    static const int fds[MESSAGE_FDS_MAX] = {STDERR_FILENO, STDERR_FILENO, STDERR_FILENO};
    Heard heard = {0};
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0, "a socket pair");
    Frame frame = {.type = type};
    size_t step = in_halves ? sizeof frame / 2 : sizeof frame;
    for (size_t at = 0; at < sizeof frame; at += step)
        CHECK(wire_write(pair[1], &(struct iovec){(char *)&frame + at, step}, 1, fds, fd_count) > 0,
              "a write");
    close(pair[1]);
    struct event_base *loop = must(event_base_new());
    channel_open(loop, pair[0], &peer, &heard);
    event_base_dispatch(loop);
    event_base_free(loop);
    return heard;
}

void test_channel(void)
{
    Heard heard = hear(MSG_LISTENER, 1, false);
    CHECK(heard.fds_delivered == 1 && !heard.misbehaved, "a message with its descriptor");
    heard = hear(MSG_LISTENER, 0, true);
    CHECK(heard.fds_delivered == 0 && !heard.misbehaved, "a descriptor that the kernel dropped");
    CHECK(hear(MSG_PING, 1, false).misbehaved, "a descriptor on a message that has none");
    CHECK(hear(MSG_LISTENER, MESSAGE_FDS_MAX, true).misbehaved, "more descriptors than any message has");
}
