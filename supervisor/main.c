/*
 * ainl-supervisor: the one privileged process. It reads the configuration, binds the socket, starts the
 * others under their own uids, restarts them, and kills workers that pass their limits. It never sees a
 * tenant's byte.
 */
#include "supervisor/supervisor.h"

#include "lib/files.h"
#include "lib/log.h"
#include "supervisor/notify.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { HEARTBEAT_S = 2, STOP_MARGIN_S = 10 };

/* What every child inherits, whatever the shell or unit that started us had set. */
static void set_process_defaults(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            exit(1);
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    struct rlimit files = {0};
    struct rlimit stack = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_STACK, &stack);
    files.rlim_cur = files.rlim_max;
    stack.rlim_cur = 8 * MIB;
    if (setrlimit(RLIMIT_NOFILE, &files) < 0 || setrlimit(RLIMIT_STACK, &stack) < 0 ||
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}) < 0)
        fatal("cannot set resource limits: %s", strerror(errno));
}

static int open_store_folder(const Supervisor *supervisor)
{
    if (!supervisor->config.state_dir || supervisor->config.check_only)
        return -1;
    Identity owner = supervisor_identity(supervisor, ROLE_STORE);
    Error err;
    int folder = launch_open_folder(supervisor->config.state_dir, "store", &owner, &err);
    if (folder < 0)
        fatal("%s; name another with --state-dir", err.message);
    return folder;
}

static void on_child_signal(int number, short events, void *supervisor)
{
    (void)number, (void)events;
    siginfo_t ended;
    while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid) {
        pid_t pid = ended.si_pid;
        int status = 0;
        kill(-pid, SIGKILL); /* What it started. Until it is reaped, no other group can have this number. */
        waitpid(pid, &status, 0);
        children_on_exit(supervisor, pid, status);
        command_on_exit(supervisor, pid, status);
    }
}

/* The first SIGTERM lets what is in flight finish. A second, or SIGINT, does not. */
static void on_stop_signal(int number, short events, void *context)
{
    (void)events;
    Supervisor *supervisor = context;
    const Child *gateway = supervisor->posts[ROLE_GATEWAY].holder;
    if (number == SIGINT || supervisor->is_draining || !supervisor->serving || !gateway || !gateway->ready) {
        event_base_loopbreak(supervisor->loop);
        return;
    }
    supervisor->is_draining = true;
    AUTO_FREE char *state = text_format("STOPPING=1\nEXTEND_TIMEOUT_USEC=%lld",
                                        (supervisor->config.drain_s + STOP_MARGIN_S) * 1000000LL);
    notify(state);
    LOG_EVENT(LOG_ROUTINE, "draining", LOG_NUMBER("drain_s", supervisor->config.drain_s));
    listener_close(&supervisor->listener);
    children_tell(supervisor, ROLE_GATEWAY, &(Message){.type = MSG_DRAIN});
    event_base_loopexit(supervisor->loop, &(struct timeval){.tv_sec = supervisor->config.drain_s});
}

static void on_reload_signal(int number, short events, void *supervisor)
{
    (void)number, (void)events;
    reload_begin(supervisor);
}

static void on_heartbeat(int fd, short events, void *supervisor)
{
    (void)fd, (void)events;
    children_kill_silent(supervisor);
    children_ping(supervisor);
}

static void handle_signal(Supervisor *supervisor, int number, event_callback_fn handler)
{
    event_add(must(evsignal_new(supervisor->loop, number, handler, supervisor)), NULL);
}

static void print_check(const Supervisor *supervisor)
{
    printf("configuration ok: profile %s, listening on %s\n", supervisor->config.profile_name,
           supervisor->listener.name);
    layers_print(supervisor->layers);
    printf("self-test ok: a worker that made a forbidden system call was killed\n");
}

int main(int argc, char **argv)
{
    static Supervisor supervisor = {.held_link = -1};
    set_process_defaults();
    supervisor.config = config_load(argc, argv);
    supervisor.listener = listener_open(&supervisor.config);
    supervisor.first_folder = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    supervisor.layers = layers_probe(&supervisor.config);
    supervisor.store_folder = open_store_folder(&supervisor);
    supervisor.helper_program_fd = launch_open_program("ainl-helper");
    if (!supervisor.config.check_only)
        layers_log_missing(supervisor.layers);

    supervisor.loop = must(event_base_new());
    handle_signal(&supervisor, SIGCHLD, on_child_signal);
    handle_signal(&supervisor, SIGTERM, on_stop_signal);
    handle_signal(&supervisor, SIGINT, on_stop_signal);
    handle_signal(&supervisor, SIGHUP, on_reload_signal);
    event_add(must(event_new(supervisor.loop, -1, EV_PERSIST, on_heartbeat, &supervisor)),
              &(struct timeval){.tv_sec = HEARTBEAT_S});
    notify_watchdog(supervisor.loop);
    children_start(&supervisor);
    event_base_dispatch(supervisor.loop);

    children_stop(&supervisor);
    command_stop_all(&supervisor);
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    listener_close(&supervisor.listener);
    if (supervisor.config.check_only && supervisor.serving)
        print_check(&supervisor);
    return !supervisor.serving;
}
