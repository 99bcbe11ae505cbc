/* Non-blocking messages. Runs in the supervisor, gateway, broker and store; distrusts every peer. */
#include "messages/channel.h"

#include "messages/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/socket.h>

enum { READ_BYTES = 4096, INPUT_KEPT_BYTES = 64 * 1024 };

/* What the socket did not take at once. */
typedef struct Packet {
    STAILQ_ENTRY(Packet) link;
    int fds[MESSAGE_FDS_MAX];
    size_t fd_count;
    size_t sent, len;
    char bytes[];
} Packet;

struct Channel {
    int fd;
    const Peer *peer;
    void *owner;
    unsigned phase;
    struct event *readable, *writable;
    Buf input;
    int fds[MESSAGE_FDS_MAX]; /* Received for the message that is next to be completed. */
    size_t fd_count;
    STAILQ_HEAD(, Packet) backlog;
    size_t backlog_count;
    Budget backlog_memory;
    bool dispatching, closed;
};

static void close_all(int *fds, size_t *count)
{
    while (*count)
        close_fd(&fds[--*count]);
}

static void drop_first_packet(Channel *channel)
{
    Packet *packet = STAILQ_FIRST(&channel->backlog);
    STAILQ_REMOVE_HEAD(&channel->backlog, link);
    channel->backlog_count--;
    budget_account(&channel->backlog_memory, packet->len, 0);
    close_all(packet->fds, &packet->fd_count);
    free(packet);
}

static void destroy(Channel *channel)
{
    event_free(channel->readable);
    event_free(channel->writable);
    close(channel->fd);
    close_all(channel->fds, &channel->fd_count);
    while (!STAILQ_EMPTY(&channel->backlog))
        drop_first_packet(channel);
    buf_free(&channel->input);
    free(channel);
}

void channel_close(Channel **channel)
{
    while (*channel && !STAILQ_EMPTY(&(*channel)->backlog))
        drop_first_packet(*channel);
    if (*channel && (*channel)->dispatching)
        (*channel)->closed = true;
    else if (*channel)
        destroy(*channel);
    *channel = NULL;
}

static size_t message_bytes(Frame frame)
{
    return sizeof frame + message_shapes[frame.type].head_bytes + frame.body_bytes;
}

static bool is_expected(const Channel *channel, Frame frame)
{
    if (!frame_is_valid(frame))
        return false;
    const Handler *handler = &channel->peer->handlers[frame.type];
    return handler->run && (!handler->phases || handler->phases & channel->phase);
}

static bool deliver(Channel *channel, Frame frame, const char *after_frame)
{
    const MessageShape *shape = &message_shapes[frame.type];
    Message message = {.type = frame.type, .body = {after_frame + shape->head_bytes, frame.body_bytes}};
    memcpy(&message.head, after_frame, shape->head_bytes);
    size_t fd_count = shape->fd_count;
    if (fd_count) {
        /* The kernel drops descriptors that we have no room for. Handlers see those as -1. */
        for (size_t i = 0; i < fd_count; i++)
            message.fds[i] = i < channel->fd_count ? take_fd(&channel->fds[i]) : -1;
        close_all(channel->fds, &channel->fd_count);
    }
    bool accepted = channel->peer->handlers[frame.type].run(channel->owner, &message);
    close_all(message.fds, &fd_count);
    return accepted;
}

/* Delivers each whole message. A frame is judged as soon as it is in, before its body is given any room. */
static bool dispatch(Channel *channel)
{
    Buf *input = &channel->input;
    size_t at = 0;
    while (!channel->closed && input->len - at >= sizeof(Frame)) {
        Frame frame;
        memcpy(&frame, input->ptr + at, sizeof frame);
        if (!is_expected(channel, frame))
            return false;
        if (input->len - at < message_bytes(frame))
            break;
        if (!deliver(channel, frame, input->ptr + at + sizeof frame))
            return false;
        at += message_bytes(frame);
    }
    input->len -= at;
    if (at)
        memmove(input->ptr, input->ptr + at, input->len);
    if (input->len == 0 && input->capacity > INPUT_KEPT_BYTES)
        buf_free(input);
    /* Descriptors come with their message's first byte. Strays would be taken for a later message's. */
    return input->len || channel->fd_count == 0;
}

/* Within a message, only its remainder: reading on could take the next one's descriptors as well. */
static size_t bytes_wanted(const Buf *input)
{
    Frame frame;
    if (input->len < sizeof frame)
        return input->len ? sizeof frame - input->len : READ_BYTES;
    memcpy(&frame, input->ptr, sizeof frame);
    return message_bytes(frame) - input->len;
}

static void on_readable(int fd, short events, void *context)
{
    (void)events;
    Channel *channel = context;
    Buf *input = &channel->input;
    size_t wanted = bytes_wanted(input);
    ssize_t got = buf_reserve(input, wanted)
                      ? wire_read(fd, input->ptr + input->len, wanted, channel->fds, &channel->fd_count)
                      : 0;
    if (got < 0 && errno == EAGAIN)
        return;
    input->len += got > 0 ? (size_t)got : 0;
    channel->dispatching = true;
    bool misbehaved = got > 0 ? !dispatch(channel) : got < 0 && errno == EBADMSG;
    channel->dispatching = false;
    if (got > 0 && !misbehaved && !channel->closed)
        return;
    Channel last = *channel;
    destroy(channel);
    if (!last.closed)
        last.peer->on_closed(last.owner, misbehaved);
}

/* False if the stream is broken. */
static bool write_backlog(Channel *channel)
{
    while (!STAILQ_EMPTY(&channel->backlog)) {
        Packet *packet = STAILQ_FIRST(&channel->backlog);
        struct iovec rest = {packet->bytes + packet->sent, packet->len - packet->sent};
        ssize_t sent = wire_write(channel->fd, &rest, 1, packet->fds, packet->fd_count);
        if (sent < 0 && errno == EAGAIN) {
            event_add(channel->writable, NULL);
            return true;
        }
        if (sent < 0) {
            channel_break(channel); /* The stream has a hole in it now. */
            return false;
        }
        close_all(packet->fds, &packet->fd_count);
        packet->sent += (size_t)sent;
        if (packet->sent == packet->len)
            drop_first_packet(channel);
    }
    return true;
}

static void on_writable(int fd, short events, void *channel)
{
    (void)fd, (void)events;
    write_backlog(channel);
}

static bool add_to_backlog(Channel *channel, const struct iovec *parts, size_t len, const int *fds,
                           size_t fd_count)
{
    Packet *packet = malloc(sizeof *packet + len);
    if (!packet)
        return false;
    *packet = (Packet){0};
    for (; packet->fd_count < fd_count; packet->fd_count++) {
        packet->fds[packet->fd_count] = fcntl(fds[packet->fd_count], F_DUPFD_CLOEXEC, 0);
        if (packet->fds[packet->fd_count] < 0) {
            close_all(packet->fds, &packet->fd_count);
            free(packet);
            return false;
        }
    }
    for (size_t i = 0; i < WIRE_PARTS; packet->len += parts[i++].iov_len)
        if (parts[i].iov_len)
            memcpy(packet->bytes + packet->len, parts[i].iov_base, parts[i].iov_len);
    STAILQ_INSERT_TAIL(&channel->backlog, packet, link);
    channel->backlog_count++;
    budget_account(&channel->backlog_memory, 0, len);
    event_add(channel->writable, NULL);
    return true;
}

bool channel_send(Channel *channel, const Message *message)
{
    Frame frame;
    struct iovec parts[WIRE_PARTS];
    size_t len = wire_parts(message, &frame, parts);
    size_t fd_count = message_shapes[message->type].fd_count;
    if (!channel || len == 0)
        return false;
    if (!STAILQ_EMPTY(&channel->backlog))
        return add_to_backlog(channel, parts, len, message->fds, fd_count);
    ssize_t sent = wire_write(channel->fd, parts, WIRE_PARTS, message->fds, fd_count);
    if (sent < 0)
        return errno == EAGAIN && add_to_backlog(channel, parts, len, message->fds, fd_count);
    wire_advance(parts, (size_t)sent);
    if ((size_t)sent == len || add_to_backlog(channel, parts, len - (size_t)sent, NULL, 0))
        return true;
    channel_break(channel);
    return false;
}

Channel *channel_open(struct event_base *loop, int fd, const Peer *peer, void *owner)
{
    Channel *channel = must(malloc(sizeof *channel));
    *channel = (Channel){.fd = fd, .peer = peer, .owner = owner};
    STAILQ_INIT(&channel->backlog);
    ioctl(fd, FIONBIO, &(int){1});
    channel->readable = must(event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, channel));
    channel->writable = must(event_new(loop, fd, EV_WRITE, on_writable, channel));
    event_add(channel->readable, NULL);
    return channel;
}

void channel_set_phase(Channel *channel, unsigned phase)
{
    channel->phase = phase;
}

size_t channel_backlog_count(const Channel *channel)
{
    return channel->backlog_count;
}

void channel_charge_to(Channel *channel, Budget *budget)
{
    channel->backlog_memory.parent = budget;
}

void channel_flush(Channel *channel, size_t bytes)
{
    while (channel && channel->backlog_memory.used_bytes > bytes && write_backlog(channel))
        poll(&(struct pollfd){.fd = channel->fd, .events = POLLOUT}, 1, -1);
}

void channel_break(Channel *channel)
{
    if (channel)
        shutdown(channel->fd, SHUT_RDWR);
}
