/* Starting and stopping the private supervisor. Distrusts the machine's other users: it has no token to
 * check. */
#include "cli/service/local_process.h"

#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { LISTENER_FD = 3 }; /* sd_listen_fds(3) */

/* Not in a struct, since a signal handler needs them. */
static volatile sig_atomic_t supervisor_pid;
static volatile sig_atomic_t supervisor_log = -1; /* The other end of its standard error. */

/* Bound through /proc, so that no length of the folder's path can overflow sun_path. */
static int listen_then_unlink(int listener, const char *folder_path)
{
    AUTO_CLOSE int folder = open(folder_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", folder);
    if (folder < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    int handle = listen(listener, SOMAXCONN) == 0 ? open(address.sun_path, O_PATH | O_CLOEXEC) : -1;
    unlink(address.sun_path);
    return handle;
}

const char *local_temporary_folder(void)
{
    const char *named = getenv("TMPDIR");
    return named && *named ? named : P_tmpdir;
}

/*
 * Anyone can connect to an abstract socket, and a named one is left behind by a kill. This one has a name, in
 * a private folder, only until we hold a handle to its inode.
 */
static int listen_privately(int listener, Error *err)
{
    const char *parent = local_temporary_folder();
    AUTO_FREE char *folder = text_format("%s/ainl-XXXXXX", parent);
    bool made = mkdtemp(folder) != NULL;
    int handle = made ? listen_then_unlink(listener, folder) : -1;
    if (handle < 0)
        error_from_errno(err, "make a socket in %s (TMPDIR names another folder)", parent);
    if (made)
        rmdir(folder);
    return handle;
}

static char *c_string(Value string)
{
    return must(strndup(value_str(string).ptr, string.len));
}

static char *path_in_memory(Str contents)
{
    int fd = memfd_create("ainl", 0);
    if (fd < 0 || write(fd, contents.ptr, contents.len) != (ssize_t)contents.len)
        fatal("cannot pass settings to ainl-supervisor: %s", strerror(errno));
    return text_format("/dev/fd/%d", fd);
}

static char **command_line(Launch launch)
{
    char **words =
        must(calloc(list_len(launch.arguments) + 2 * map_len(launch.documents) + 2, sizeof *words));
    char **next = words;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        fatal("cannot find ainl-supervisor without /proc/self/exe: %s", strerror(errno));
    *next++ = text_format("%.*s/ainl-supervisor", (int)(strrchr(self, '/') - self), self);
    for (size_t i = 0; i < list_len(launch.arguments); i++)
        *next++ = c_string(list_at(launch.arguments, i));
    for (size_t i = 0; i < map_len(launch.documents); i++) {
        *next++ = c_string(map_at(launch.documents, i).key);
        *next++ = path_in_memory(value_str(map_at(launch.documents, i).value));
    }
    return words;
}

/* In a session of its own, the terminal's Ctrl-Z cannot stop it from enforcing a deadline. */
static void tie_to_parent(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent || setsid() < 0)
        _exit(1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static noreturn void become_supervisor(Launch launch, int listener, int log)
{
    if (dup2(listener, LISTENER_FD) < 0 || fcntl(LISTENER_FD, F_SETFD, 0) < 0 || dup2(log, STDERR_FILENO) < 0)
        fatal("cannot pass a socket to ainl-supervisor: %s", strerror(errno));
    setenv("LISTEN_FDS", "1", true);
    setenv("LISTEN_PID", text_format("%d", getpid()), true);
    for (size_t i = 0; i < map_len(launch.variables); i++)
        setenv(c_string(map_at(launch.variables, i).key), c_string(map_at(launch.variables, i).value), true);
    char **words = command_line(launch);
    execv(words[0], words);
    fatal("cannot execute %s: %s", words[0], strerror(errno));
}

void local_process_relay_log(void)
{
    char bytes[PIPE_BUF];
    for (ssize_t count; (count = read(supervisor_log, bytes, sizeof bytes)) > 0;)
        if (write(STDERR_FILENO, bytes, (size_t)count) < 0)
            return;
}

/* The log's events are JSON. Anything else is a program's "NAME: cause" as it gives up; the first is the
 * root. */
void local_process_explain(Error *err)
{
    char bytes[16 * KIB];
    Str rest = {bytes, (size_t)max_i64(read(supervisor_log, bytes, sizeof bytes), 0)};
    Str cause = STR("");
    while (rest.len) {
        Str line = str_cut(&rest, '\n');
        if (cause.len == 0 && !str_starts(line, "{") && memchr(line.ptr, ':', line.len)) {
            str_cut(&line, ':');
            cause = str_trim(line);
        } else {
            fprintf(stderr, "%.*s\n", (int)line.len, line.ptr);
        }
    }
    if (cause.len)
        error_set(err, err->code, "%.*s", (int)cause.len, cause.ptr);
}

/*
 * SIGTERM would let it finish its runs first. The pid is forgotten before it is reaped, so a signal can never
 * make us kill a reused one.
 */
void local_process_stop(void)
{
    pid_t pid = supervisor_pid;
    supervisor_pid = 0;
    if (pid <= 0)
        return;
    if (kill(pid, SIGINT) == 0)
        waitpid(pid, NULL, 0);
    local_process_relay_log();
    close(supervisor_log);
    supervisor_log = -1;
}

void local_process_disown(void)
{
    supervisor_pid = 0;
}

static void on_ending_signal(int number)
{
    local_process_stop();
    raise(number);
}

/* A signal that our caller ignores, as nohup does, stays ignored. */
static void stop_on_signal(int number)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &(struct sigaction){.sa_handler = on_ending_signal, .sa_flags = (int)SA_RESETHAND},
                  NULL);
}

/* The supervisor gets SIGINT's default too, or one that came before its own handler could be lost. */
static pid_t fork_supervisor(Launch launch, int listener, int log)
{
    pid_t parent = getpid();
    signal(SIGCHLD, SIG_DFL);
    sigset_t interrupt, before; /* If we ignore it, so does the child until it first runs. */
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &before);
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGINT, SIG_DFL);
        tie_to_parent(parent);
        become_supervisor(launch, listener, log);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

int local_process_start(Launch launch, Error *err)
{
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    AUTO_CLOSE int handle = listen_privately(listener, err);
    if (handle < 0)
        return -1;
    int log[2] = {-1, -1}; /* It is read between requests. If it fills, lines are lost and nothing waits. */
    supervisor_pid = pipe2(log, O_CLOEXEC | O_NONBLOCK) == 0 ? fork_supervisor(launch, listener, log[1]) : -1;
    AUTO_CLOSE int writer = log[1];
    supervisor_log = log[0];
    if (supervisor_pid < 0) {
        error_from_errno(err, "start ainl-supervisor");
        return -1;
    }
    stop_on_signal(SIGINT);
    stop_on_signal(SIGTERM);
    stop_on_signal(SIGHUP);
    return take_fd(&handle);
}
