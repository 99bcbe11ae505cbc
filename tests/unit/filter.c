/* Which sockets a process with the network may make. None is ever bound or connected. */
#include "confine/filter.h"
#include "tests/unit/check.h"

#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool survives(int family, int type, int protocol)
{
    pid_t pid = fork();
    if (pid == 0) {
        Error err;
        if (!filter_load((const SyscallRule *[]){filter_base, filter_internet, NULL}, &err))
            _exit(1);
        socket(family, type, protocol);
        syscall(SYS_exit_group, 0);
    }
    int status = 0;
    CHECK(waitpid(pid, &status, 0) == pid && (status == 0 || WTERMSIG(status) == SIGSYS), "%d", status);
    return status == 0;
}

void test_filter(void)
{
    CHECK(survives(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_TCP), "TCP");
    CHECK(survives(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0), "UDP");
    CHECK(!survives(AF_INET, SOCK_STREAM, IPPROTO_MPTCP), "multipath TCP");
    CHECK(!survives(AF_INET6, SOCK_SEQPACKET, 0), "SCTP");
    CHECK(!survives(AF_INET, SOCK_DGRAM, IPPROTO_ICMP), "ping");
    CHECK(!survives(AF_PACKET, SOCK_DGRAM, 0), "packets");
}
