/* These take the place of libc's functions, for libcurl and libevent too. */
#include "tests/fuzz/remote/wires.h"

#include "policy/address.h"
#include "tests/fuzz/common/fuzz.h"

#include <netdb.h>
#include <sys/time.h>

Wires wires;
static int64_t monotonic_us = 1000000000;

void wires_hang_up(void)
{
    for (size_t i = 0; i < wires.count; i++)
        close_fd(&wires.all[i].far_fd);
}

void wires_pass_time(int64_t ms)
{
    monotonic_us += ms * 1000;
}

/* NOLINTBEGIN: libc's names for these parameters are reserved. */

/* Each reading takes a while, so that work seems to, and turns come to an end. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    monotonic_us += 50;
    struct timeval time = {monotonic_us / 1000000, monotonic_us % 1000000};
    if (clock == CLOCK_REALTIME)
        gettimeofday(&time, NULL);
    TIMEVAL_TO_TIMESPEC(&time, now);
    return 0;
}

int __wrap_socket(int family, int type, int protocol)
{
    int pair[2];
    REQUIRE(wires.count < WIRES_MAX && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    wires.all[wires.count++] = (Wire){.near_fd = pair[0], .far_fd = pair[1]};
    return pair[0];
}

int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t len)
{
    Wire *newest = &wires.all[wires.count - 1];
    Address address;
    REQUIRE(wires.count && fd == newest->near_fd);
    REQUIRE(address_from_socket(peer.__sockaddr__, &address, &newest->port) && address_is_loopback(address));
    return 0;
}

int getpeername(int fd, __SOCKADDR_ARG peer, socklen_t *len)
{
    const Wire *wire = &wires.all[wires.count - 1];
    while (wire > wires.all && wire->near_fd != fd)
        wire--;
    *peer.__sockaddr_in__ = (struct sockaddr_in){AF_INET, htons(wire->port), {htonl(INADDR_LOOPBACK)}};
    *len = sizeof(struct sockaddr_in);
    return 0;
}

int getsockname(int fd, __SOCKADDR_ARG own, socklen_t *len)
{
    return getpeername(fd, own, len);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    fuzz_fail("that a name that is not listed is never looked up", __FILE__, __LINE__);
}

/* NOLINTEND */
