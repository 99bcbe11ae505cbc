/*
 * One datagram to the service manager. Runs in the supervisor. The protocol is a stable interface; libsystemd
 * would bring four compression and cryptography libraries into the one process that is root.
 */
#include "supervisor/notify.h"

#include "lib/str.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

void notify(const char *state)
{
    Str path = str_from(getenv("NOTIFY_SOCKET"));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (path.len == 0 || !str_to_c(path, address.sun_path, sizeof address.sun_path))
        return;
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path.len));
}
