/* Building and loading seccomp filters, and the rules that several processes share. */
#include "confine/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

const SyscallRule filter_base[] = {
    ALLOW(recvmsg),
    ALLOW(writev),
    ALLOW(brk),
    ALLOW_IF(mmap, ARG_MASKED(2, PROT_EXEC, 0), ARG_IS(3, MAP_PRIVATE | MAP_ANONYMOUS)),
    ALLOW(mremap),
    ALLOW(munmap),
    ALLOW_IF(madvise, ARG_IS(2, MADV_DONTNEED)),
    ALLOW_IF(madvise, ARG_IS(2, MADV_HUGEPAGE)),
    ALLOW_IF(madvise, ARG_IS(2, MADV_POPULATE_WRITE)),
    ALLOW(clock_gettime),
    ALLOW(clock_nanosleep),
    ALLOW(restart_syscall),
    ALLOW(getrandom),
    ALLOW(exit_group),
#ifdef __SANITIZE_ADDRESS__
    /* What the sanitizers need in order to run and to print a report. Never in a shipped build. */
    ALLOW_IF(mmap, ARG_MASKED(2, PROT_EXEC, 0), ARG_MASKED(3, MAP_ANONYMOUS, MAP_ANONYMOUS)),
    ALLOW_IF(mprotect, ARG_MASKED(2, PROT_EXEC, 0)),
    ALLOW(madvise),
    ALLOW(sigaltstack),
    ALLOW(getpid),
    ALLOW(gettid),
    ALLOW(futex),
    ALLOW(sched_yield),
    ALLOW(rt_sigaction),
    ALLOW(rt_sigprocmask),
    ALLOW(rt_sigreturn),
    ALLOW(write),
    ALLOW(sched_getaffinity),
    REFUSE(readlink, ENOENT),
    REFUSE(readlinkat, ENOENT),
    REFUSE(open, ENOENT),
    ALLOW_IF(prlimit64, ARG_IS(0, 0)),
    REFUSE_IF(ioctl, ENOTTY, ARG_IS(1, TCGETS)),
#endif
    {0},
};

const SyscallRule filter_event_loop[] = {
    ALLOW(epoll_ctl),
    ALLOW(epoll_wait),
    ALLOW(epoll_pwait),
    ALLOW(epoll_pwait2),
    ALLOW(poll),
    ALLOW(ppoll),
    ALLOW(read),
    ALLOW(write),
    ALLOW(sendmsg),
    ALLOW(shutdown),
    ALLOW(close),
    ALLOW(gettimeofday),
    /* A library's getrandom asks glibc 2.41 for droppable memory (type 8), and does without if refused. */
    ALLOW(rt_sigprocmask),
    REFUSE_IF(mmap, EINVAL, ARG_MASKED(3, MAP_TYPE, 8)),
    ALLOW(futex),
    ALLOW_IF(ioctl, ARG_IS(1, FIONBIO)),
    ALLOW_IF(fcntl, ARG_IS(1, F_DUPFD_CLOEXEC)),
    ALLOW_IF(fcntl, ARG_IS(1, F_GETFD)),
    ALLOW_IF(fcntl, ARG_IS(1, F_SETFD)),
    ALLOW_IF(fcntl, ARG_IS(1, F_GETFL)),
    ALLOW_IF(fcntl, ARG_IS(1, F_SETFL)),
    {0},
};

const SyscallRule filter_file_reading[] = {
    ALLOW_IF(openat, ARG_MASKED(2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)),
    ALLOW(fstat),
    ALLOW(stat),
    ALLOW(lstat),
    ALLOW(newfstatat),
    ALLOW(statx),
    ALLOW(access),
    ALLOW(faccessat),
    ALLOW(lseek),
    ALLOW(pread64),
    ALLOW(getdents64),
    {0},
};

const SyscallRule filter_file_writing[] = {
    ALLOW_IF(openat, ARG_MASKED(3, S_ISUID | S_ISGID, 0)),
    ALLOW(pwrite64),
    ALLOW(fsync),
    ALLOW(fdatasync),
    ALLOW(ftruncate),
    ALLOW(unlink),
    ALLOW(unlinkat),
    ALLOW_IF(fchmod, ARG_MASKED(1, S_ISUID | S_ISGID, 0)),
    ALLOW(geteuid),
    ALLOW(getpid),
    ALLOW_IF(fcntl, ARG_IS(1, F_GETLK)),
    ALLOW_IF(fcntl, ARG_IS(1, F_SETLK)),
    ALLOW_IF(mmap, ARG_MASKED(2, PROT_EXEC, 0), ARG_IS(3, MAP_SHARED)), /* The write-ahead log's index. */
    REFUSE(fchown, EPERM),
    {0},
};

/* Any other protocol is more of the kernel to attack, and Landlock's rules for ports would not cover it. */
#define ALLOW_SOCKET(family, type, protocol)                                                                 \
    ALLOW_IF(socket, ARG_IS(0, family), ARG_MASKED(1, ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK), type),      \
             ARG_IS(2, protocol))

const SyscallRule filter_internet[] = {
    ALLOW_SOCKET(AF_INET, SOCK_STREAM, 0),
    ALLOW_SOCKET(AF_INET, SOCK_STREAM, IPPROTO_TCP),
    ALLOW_SOCKET(AF_INET, SOCK_DGRAM, 0),
    ALLOW_SOCKET(AF_INET, SOCK_DGRAM, IPPROTO_UDP),
    ALLOW_SOCKET(AF_INET6, SOCK_STREAM, 0),
    ALLOW_SOCKET(AF_INET6, SOCK_STREAM, IPPROTO_TCP),
    ALLOW_SOCKET(AF_INET6, SOCK_DGRAM, 0),
    ALLOW_SOCKET(AF_INET6, SOCK_DGRAM, IPPROTO_UDP),
    /* The resolver tries nscd, and asks netlink for interfaces. */
    REFUSE_IF(socket, EACCES, ARG_IS(0, AF_UNIX)),
    REFUSE_IF(socket, EACCES, ARG_IS(0, AF_NETLINK)),
    ALLOW(sendmmsg),
    ALLOW(uname),
    ALLOW_IF(ioctl, ARG_IS(1, FIONREAD)),
    {0},
};

static int add_rules(scmp_filter_ctx filter, const SyscallRule *rule)
{
    int result = 0;
    for (; rule->action && result == 0; rule++) {
        unsigned count = 0;
        while (count < COUNT_OF(rule->conditions) && rule->conditions[count].op)
            count++;
        result = seccomp_rule_add_array(filter, rule->action, rule->number, count, rule->conditions);
    }
    return result;
}

/* Gives zero, or an errno. */
static int export_filter(const SyscallRule *const *lists, int file)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    int result = filter ? seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) : -ENOSYS;
    for (; *lists && result == 0; lists++)
        result = add_rules(filter, *lists);
    return -(result == 0 ? seccomp_export_bpf(filter, file) : result);
}

/* In a child, since libseccomp leaves the heap full of holes, and each worker would copy a page for each. */
bool filter_compile(const SyscallRule *const *lists, Buf *program, Error *err)
{
    AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
    pid_t compiler = file < 0 ? -1 : fork();
    if (compiler == 0)
        _exit(export_filter(lists, file));
    int status = 0;
    bool ended = compiler > 0 && waitpid(compiler, &status, 0) == compiler;
    if (ended)
        errno = WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
    return (ended && status == 0 && lseek(file, 0, SEEK_SET) == 0 &&
            buf_read_fd(program, file, BPF_MAXINSNS * sizeof(struct sock_filter))) ||
           error_from_errno(err, "build the seccomp filter, without which nothing runs");
}

bool filter_stack(Str program)
{
    struct sock_fprog filter = {.len = (unsigned short)(program.len / sizeof(struct sock_filter)),
                                .filter = (void *)program.ptr};
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0;
}

bool filter_load(const SyscallRule *const *lists, Error *err)
{
    AUTO_BUF Buf program = {0};
    if (!filter_compile(lists, &program, err))
        return false;
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && filter_stack(buf_str(&program))) ||
           error_from_errno(err, "load the seccomp filter");
}
