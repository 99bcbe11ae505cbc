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

static void on_watchdog_due(int fd, short events, void *unused)
{
    (void)fd, (void)events, (void)unused;
    notify("WATCHDOG=1");
}

void notify_watchdog(struct event_base *loop)
{
    int64_t timeout_us = 0;
    if (!str_to_int(str_from(getenv("WATCHDOG_USEC")), &timeout_us))
        return;
    struct timeval third = timeval_of_ms(max_i64(timeout_us / 3000, 1));
    event_add(must(event_new(loop, -1, EV_PERSIST, on_watchdog_due, NULL)), &third);
}
