/* The fork server's loop. It takes orders from the gateway, and passes long runs on to the supervisor. */
#include "worker/zygote.h"

#include "messages/child.h"
#include "messages/wire.h"
#include "worker/memory.h"
#include "worker/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Forks share an address layout and a stack canary, so a zygote is replaced after this many, or after a
 * crash. */
enum { FORKS_BEFORE_ROTATION = 16384, FORKS_AT_ONCE_MAX = 64 };

typedef struct {
    WorkerMain *worker_main;
    Buf filter;
    pid_t self;
    int gateway, child_signals;
    size_t forks, living;
    bool asked_for_rotation, retiring;
} Zygote;

/* Without either peer there is nobody to serve. Our exit kills every worker. */
static void send_or_exit(int fd, const Message *message)
{
    if (!wire_send(fd, message))
        _exit(0);
}

static void ask_for_rotation(Zygote *zygote)
{
    if (!zygote->asked_for_rotation)
        send_or_exit(CONTROL_FD, &(Message){.type = MSG_ROTATE});
    zygote->asked_for_rotation = true;
}

static bool fork_worker(Zygote *zygote)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return false;
    pid_t pid = _Fork();
    if (pid == 0) {
        sandbox_enter_worker(buf_str(&zygote->filter), pair[1], zygote->self);
        zygote->worker_main();
        _exit(1);
    }
    close(pair[1]);
    if (pid > 0) {
        send_or_exit(zygote->gateway, &(Message){.type = MSG_WORKER, .head.number = pid, .fds = {pair[0]}});
        zygote->living++;
    }
    close(pair[0]);
    return pid > 0;
}

static void spawn(Zygote *zygote, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!fork_worker(zygote))
            send_or_exit(zygote->gateway, &(Message){.type = MSG_NO_WORKER});
    zygote->forks += (size_t)count;
    if (zygote->forks >= FORKS_BEFORE_ROTATION)
        ask_for_rotation(zygote);
}

/* The gateway names a pid. Only one of our own unreaped children is ever handed to the supervisor. */
static void pass_on_watch(WatchHead watch)
{
    siginfo_t unused;
    pid_t pid = (pid_t)watch.pid;
    if (pid <= 0 || waitid(P_PID, (id_t)pid, &unused, WEXITED | WNOHANG | WNOWAIT) < 0)
        return;
    AUTO_CLOSE int pidfd = pidfd_open(pid, 0);
    if (pidfd < 0)
        fatal("cannot watch a worker: %s", strerror(errno));
    send_or_exit(CONTROL_FD, &(Message){.type = MSG_WATCH_PIDFD, .head.watch = watch, .fds = {pidfd}});
}

static void reap(Zygote *zygote)
{
    struct signalfd_siginfo signals[2];
    if (read(zygote->child_signals, signals, sizeof signals) < 0)
        return;
    int status = 0;
    struct rusage used;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &used)) > 0; zygote->living--) {
        int64_t cpu_us = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec +
                         used.ru_stime.tv_usec;
        send_or_exit(
            zygote->gateway,
            &(Message){.type = MSG_EXITED, .head.status = {.id = pid, .status = status, .cpu_us = cpu_us}});
        int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        if (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGSYS ||
            number == SIGTRAP)
            ask_for_rotation(zygote);
    }
}

/* No message to the zygote has a body, so this reads none: there is no way to show it a tenant's byte. */
static Message receive_or_exit(int fd)
{
    Message message;
    Budget nothing = budget_of_bytes(0);
    if (!wire_receive(fd, &message, &(Buf){.budget = &nothing}))
        _exit(0);
    return message;
}

static void obey_gateway(Zygote *zygote)
{
    Message message = receive_or_exit(zygote->gateway);
    if (message.type == MSG_SPAWN && message.head.number >= 0 && message.head.number <= FORKS_AT_ONCE_MAX)
        spawn(zygote, message.head.number);
    else if (message.type == MSG_WATCH)
        pass_on_watch(message.head.watch);
    else if (message.type == MSG_RETIRE)
        zygote->retiring = true;
    else
        fatal("the gateway sent a bad message");
}

static void obey_supervisor(Zygote *zygote)
{
    Message message = receive_or_exit(CONTROL_FD);
    if (message.type == MSG_PING)
        send_or_exit(CONTROL_FD, &message);
    else if (zygote->gateway < 0)
        zygote->gateway = message.fds[0];
    else /* A new gateway, which wants a new zygote. */
        _exit(0);
}

static int open_child_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int fd = sigprocmask(SIG_BLOCK, &signals, NULL) == 0 ? signalfd(-1, &signals, SFD_NONBLOCK) : -1;
    if (fd < 0)
        fatal("cannot wait for workers: %s", strerror(errno));
    return fd;
}

void zygote_main(int argc, char **argv, WorkerMain *worker_main)
{
    AUTO_BUF Buf settings = {0};
    unsigned layers = child_begin(argc, argv, &settings);
    Zygote zygote = {
        .worker_main = worker_main, .self = getpid(), .gateway = -1, .child_signals = open_child_signals()};
    zygote.filter = sandbox_enter_zygote(layers);
    sandbox_prove(buf_str(&zygote.filter));
    memory_prepare_for_forks();
    child_ready();

    while (!zygote.retiring || zygote.living) {
        struct pollfd events[] = {
            {zygote.gateway, POLLIN, 0}, {zygote.child_signals, POLLIN, 0}, {CONTROL_FD, POLLIN, 0}};
        if (poll(events, COUNT_OF(events), -1) < 0 && errno != EINTR)
            fatal("cannot poll: %s", strerror(errno));
        if (events[0].revents)
            obey_gateway(&zygote);
        if (events[1].revents)
            reap(&zygote);
        if (events[2].revents)
            obey_supervisor(&zygote);
    }
    _exit(0);
}
