/* Framing and descriptor passing. Runs everywhere; the peer may be a compromised worker. */
#include "messages/wire.h"

#include <errno.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
} Control;

bool frame_is_valid(Frame frame)
{
    return frame.type < MSG_COUNT && frame.body_bytes <= message_shapes[frame.type].body_max_bytes;
}

size_t wire_parts(const Message *message, Frame *frame, struct iovec parts[WIRE_PARTS])
{
    const MessageShape *shape = &message_shapes[message->type];
    size_t body_bytes = message->body.len + message->tail.len;
    *frame = (Frame){.type = message->type, .body_bytes = (uint32_t)body_bytes};
    parts[0] = (struct iovec){frame, sizeof *frame};
    parts[1] = (struct iovec){(void *)&message->head, shape->head_bytes};
    parts[2] = (struct iovec){(void *)message->body.ptr, message->body.len};
    parts[3] = (struct iovec){(void *)message->tail.ptr, message->tail.len};
    return body_bytes <= shape->body_max_bytes ? sizeof *frame + shape->head_bytes + body_bytes : 0;
}

void wire_advance(struct iovec parts[WIRE_PARTS], size_t count)
{
    for (size_t i = 0; i < WIRE_PARTS; i++) {
        size_t dropped = min_size(count, parts[i].iov_len);
        if (dropped)
            parts[i] = (struct iovec){(char *)parts[i].iov_base + dropped, parts[i].iov_len - dropped};
        count -= dropped;
    }
}

ssize_t wire_write(int fd, struct iovec *parts, size_t part_count, const int *fds, size_t fd_count)
{
    if (fd_count == 0)
        return writev(fd, parts, (int)part_count);
    Control control = {0};
    size_t fd_bytes = fd_count * sizeof *fds;
    struct msghdr header = {.msg_iov = parts,
                            .msg_iovlen = part_count,
                            .msg_control = &control,
                            .msg_controllen = CMSG_SPACE(fd_bytes)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    *rights =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(fd_bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), fds, fd_bytes);
    return sendmsg(fd, &header, MSG_NOSIGNAL);
}

/* False, having closed the rest, if they do not all fit. */
static bool keep_fds(const struct cmsghdr *rights, int fds[MESSAGE_FDS_MAX], size_t *fd_count)
{
    bool fits = true;
    for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
        int received = -1;
        memcpy(&received, CMSG_DATA(rights) + at, sizeof received);
        fits = *fd_count < MESSAGE_FDS_MAX;
        if (fits)
            fds[(*fd_count)++] = received;
        else
            close(received);
    }
    return fits;
}

ssize_t wire_read(int fd, void *bytes, size_t len, int fds[MESSAGE_FDS_MAX], size_t *fd_count)
{
    Control control = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){bytes, len},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t got = recvmsg(fd, &header, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = got < 0 ? NULL : CMSG_FIRSTHDR(&header);
    if (!rights || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS ||
        keep_fds(rights, fds, fd_count))
        return got;
    errno = EBADMSG;
    return -1;
}

bool wire_send(int fd, const Message *message)
{
    Frame frame;
    struct iovec parts[WIRE_PARTS];
    size_t left = wire_parts(message, &frame, parts);
    for (size_t fd_count = message_shapes[message->type].fd_count; left; fd_count = 0) {
        ssize_t sent = wire_write(fd, parts, WIRE_PARTS, message->fds, fd_count);
        if (sent < 0)
            return false;
        wire_advance(parts, (size_t)sent);
        left -= (size_t)sent;
        if (left == 0)
            return true;
    }
    return false;
}

static bool read_exactly(int fd, void *bytes, size_t len, Message *message, size_t *fd_count)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = wire_read(fd, (char *)bytes + done, len - done, message->fds, fd_count);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool wire_receive(int fd, Message *message, Buf *storage)
{
    Frame frame = {0};
    size_t fd_count = 0;
    *message = (Message){0};
    storage->len = 0;
    if (!read_exactly(fd, &frame, sizeof frame, message, &fd_count) || !frame_is_valid(frame))
        return false;
    const MessageShape *shape = &message_shapes[frame.type];
    if (!read_exactly(fd, &message->head, shape->head_bytes, message, &fd_count) ||
        !buf_reserve(storage, frame.body_bytes) ||
        !read_exactly(fd, storage->ptr, frame.body_bytes, message, &fd_count))
        return false;
    storage->len = frame.body_bytes;
    message->type = frame.type;
    message->body = buf_str(storage);
    return fd_count == shape->fd_count;
}
