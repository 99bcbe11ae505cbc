/* Process creation. Runs in the supervisor, and in each child until its exec. */
#include "supervisor/spawn.h"

#include "confine/confine.h"
#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static bool write_proc(pid_t pid, const char *file, const char *text)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, file);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0;
}

/* One uid and one gid exist in the child's namespace, with the numbers that they have outside. */
static bool map_ids(pid_t pid, const Identity *identity)
{
    bool own = identity->layers & LAYER_UIDS;
    uid_t uid = own ? identity->uid : geteuid();
    gid_t gid = own ? identity->gid : getegid();
    AUTO_FREE char *uids = text_format("%u %u 1", uid, uid);
    AUTO_FREE char *gids = text_format("%u %u 1", gid, gid);
    return (own || write_proc(pid, "setgroups", "deny")) && write_proc(pid, "uid_map", uids) &&
           write_proc(pid, "gid_map", gids);
}

static bool become(const Identity *identity, int parent, Error *err)
{
    char byte = 0;
    if (read(parent, &byte, 1) != 1)
        _exit(1);
    uid_t id = identity->uid;
    gid_t group = identity->gid;
    if (identity->layers & LAYER_UIDS &&
        (setgroups(0, NULL) < 0 || setresgid(group, group, group) < 0 || setresuid(id, id, id) < 0))
        return error_from_errno(err, "become uid %u", id);
    /* A change of uid clears the death signal, so it is set last. The write fails if it was set too late. */
    if ((identity->is_unfiltered ? setsid() : setpgid(0, 0)) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        send(parent, &byte, 1, MSG_NOSIGNAL) != 1)
        return error_from_errno(err, "detach the process");
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    return true;
}

bool spawn_fork(const Identity *identity, pid_t *pid, Error *err)
{
    bool namespaces = identity->layers & LAYER_NAMESPACES;
    long flags = namespaces ? CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC |
                                  (identity->shares_network ? 0 : CLONE_NEWNET)
                            : 0;
    int pair[2];
    *pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_from_errno(err, "start a process");
    AUTO_CLOSE int to_child = pair[0];
    AUTO_CLOSE int to_parent = pair[1];

    sigset_t signals; /* Held back until the child has dropped the supervisor's handlers. */
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    *pid = (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
    close_fd(*pid == 0 ? &to_child : &to_parent);
    char byte = 0;
    bool ok = *pid == 0 ? become(identity, to_parent, err)
                        : (*pid > 0 && (!namespaces || map_ids(*pid, identity)) &&
                           write(to_child, &byte, 1) == 1 && read(to_child, &byte, 1) >= 0) ||
                              error_from_errno(err, "start a process");
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    return ok;
}

int spawn_arrange_fds(const int *fds, int count, int keep)
{
    int copies[4]; /* Moved out of the way first, since a source may be another's destination. */
    int kept = keep < 0 ? -1 : fcntl(keep, F_DUPFD_CLOEXEC, count);
    for (int i = 0; i < count; i++)
        copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, count);
    for (int i = 0; i < count; i++)
        if (dup2(copies[i], i) < 0)
            fatal("cannot arrange descriptors: %s", strerror(errno));
    if (close_range((unsigned)count, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        fatal("cannot close descriptors (Linux 5.12 or later is needed): %s", strerror(errno));
    return kept;
}

void spawn_pass_on_capabilities(void)
{
    cap_iab_t passed = cap_iab_from_text("^cap_sys_admin,^cap_setpcap");
    if (!passed || cap_iab_set_proc(passed) < 0)
        fatal("cannot pass on capabilities: %s", strerror(errno));
    cap_free(passed);
}

void spawn_demote(pid_t pid, int steps)
{
    setpriority(PRIO_PROCESS, (id_t)pid, getpriority(PRIO_PROCESS, 0) + steps);
}
