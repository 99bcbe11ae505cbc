/* Every system call that the zygote and a worker can make is listed here or in filter_base. */
#include "worker/sandbox.h"

#include "confine/confine.h"
#include "confine/filter.h"
#include "messages/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const SyscallRule worker_rules[] = {
    ALLOW_IF(prlimit64, ARG_IS(0, 0), ARG_IS(1, RLIMIT_AS)), /* Without a capability it can only go down. */
    {0},
};

static const SyscallRule zygote_rules[] = {
    /* To make, watch and reap workers. */
    ALLOW_IF(clone, ARG_IS(0, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD)),
    ALLOW_IF(socketpair, ARG_IS(0, AF_UNIX), ARG_IS(1, SOCK_STREAM)),
    ALLOW(sendmsg),
    ALLOW(poll),
    ALLOW(ppoll),
    ALLOW(read),
    ALLOW(close),
    ALLOW(wait4),
    ALLOW(waitid),
    ALLOW(pidfd_open),
    ALLOW_IF(write, ARG_IS(0, STDERR_FILENO)),
    /* For a worker, until it stacks its own filter. */
    ALLOW(set_robust_list),
    ALLOW(rt_sigprocmask),
    ALLOW(rt_sigaction),
    ALLOW(dup3),
    ALLOW(close_range),
    ALLOW(getpid),
    ALLOW(getppid),
    ALLOW_IF(prctl, ARG_IS(0, PR_SET_PDEATHSIG)),
    ALLOW_IF(prctl, ARG_IS(0, PR_SET_NAME)),
    ALLOW_IF(prlimit64, ARG_IS(0, 0)),
    ALLOW_IF(seccomp, ARG_IS(0, SECCOMP_SET_MODE_FILTER)),
    {0},
};

static bool set_limit(__rlimit_resource_t resource, rlim_t value)
{
    return setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

/* Runs between the other layers and the filter, which would kill the attempt. */
static void prove_file_layers(unsigned layers)
{
    if (layers & LAYER_NAMESPACES && (getpid() != 1 || access("/proc", F_OK) == 0))
        fatal("self-test failed: the zygote is not alone in an empty root");
    if (layers & LAYER_LANDLOCK && (open("/", O_RDONLY | O_CLOEXEC) >= 0 || errno != EACCES))
        fatal("self-test failed: Landlock let the zygote open a folder");
    if (layers & LAYER_UIDS && (geteuid() == 0 || setuid(0) == 0))
        fatal("self-test failed: the zygote can be root");
}

Buf sandbox_enter_zygote(unsigned layers)
{
    Buf filter = {0};
    Error err;
    if (!filter_compile((const SyscallRule *[]){filter_base, worker_rules, NULL}, &filter, &err))
        fatal("%s", err.message);
    confine_enter(&(Confinement){
        .layers = layers,
        .before_filter = prove_file_layers,
        .syscalls = (const SyscallRule *[]){filter_base, worker_rules, zygote_rules, NULL},
    });
    return filter;
}

static bool keep_only(int socket)
{
#ifndef __SANITIZE_ADDRESS__ /* A sanitizer's report needs stderr. */
    if (close_range(0, CONTROL_FD - 1, 0) < 0)
        return false;
#endif
    return dup3(socket, CONTROL_FD, 0) == CONTROL_FD && close_range(CONTROL_FD + 1, ~0U, 0) == 0;
}

void sandbox_enter_worker(Str filter, int socket, pid_t zygote)
{
    bool confined = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == zygote &&
                    prctl(PR_SET_NAME, "ainl-worker") == 0 && signal(SIGTERM, SIG_DFL) != SIG_ERR &&
                    keep_only(socket) && set_limit(RLIMIT_NOFILE, CONTROL_FD + 2) &&
                    set_limit(RLIMIT_NPROC, 0) && filter_stack(filter);
    if (!confined)
        _exit(1);
}

void sandbox_prove(Str filter)
{
    int pair[2];
    pid_t zygote = getpid();
    pid_t canary = socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 ? fork() : -1;
    if (canary == 0) {
        sandbox_enter_worker(filter, pair[1], zygote);
        close(CONTROL_FD); /* The zygote's filter allows this, so only the worker's own can stop it. */
        _exit(0);
    }
    int status = 0;
    if (canary < 0 || waitpid(canary, &status, 0) != canary || !WIFSIGNALED(status) ||
        WTERMSIG(status) != SIGSYS)
        fatal("self-test failed: a worker survived a forbidden system call");
    close(pair[0]);
    close(pair[1]);
}

void sandbox_limit_memory(int64_t bytes)
{
#ifdef __SANITIZE_ADDRESS__
    (void)bytes; /* Its shadow memory takes terabytes of address space. The supervisor's watch still holds. */
#else
    struct rlimit now = {0};
    if (getrlimit(RLIMIT_AS, &now) < 0 || !set_limit(RLIMIT_AS, min_size(now.rlim_max, (size_t)bytes)))
        _exit(1);
#endif
}
