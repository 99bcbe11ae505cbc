/* Messages on a Unix stream socket: the framing, and blocking calls for processes without an event loop. */
#pragma once

#include "lib/buf.h"
#include "messages/protocol.h"

#include <sys/uio.h>

/* Precedes the head and the body. */
typedef struct {
    uint32_t type;
    uint32_t body_bytes;
} Frame;

/* Whether a peer's frame names a type and keeps to its cap. */
bool frame_is_valid(Frame frame);

enum { WIRE_PARTS = 4 };

/* Points `parts` at the bytes of `message`, and returns their total; 0 if the body is over its cap. */
size_t wire_parts(const Message *message, Frame *frame, struct iovec parts[WIRE_PARTS]);

/* Drops `count` bytes from the front of `parts`. */
void wire_advance(struct iovec parts[WIRE_PARTS], size_t count);

/* One write. Without descriptors it is a writev, since a worker's filter has no sendmsg. */
ssize_t wire_write(int fd, struct iovec *parts, size_t part_count, const int *fds, size_t fd_count);

/* One read. Descriptors that came with it are added to `fds`; if they do not fit, it fails with EBADMSG. */
ssize_t wire_read(int fd, void *bytes, size_t len, int fds[MESSAGE_FDS_MAX], size_t *fd_count);

MUST_USE bool wire_send(int fd, const Message *message);

/* Waits for a whole message, whose body replaces what `storage` held. False at EOF or on a bad message. */
MUST_USE bool wire_receive(int fd, Message *message, Buf *storage);
