/*
 * Running the operator's commands and tenants' helpers for the broker. Runs in the supervisor. The broker
 * picks from what is configured, and says for how long: it sends no path, argument, variable or descriptor.
 */
#include "supervisor/supervisor.h"

#include "confine/confine.h"
#include "lib/files.h"
#include "lib/log.h"
#include "messages/wire.h"
#include "supervisor/place.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

enum { COMMANDS_MAX = 1024, NOT_STARTED = 127 << 8 /* As waitpid gives exit status 127. */ };
enum { HELPER_NICENESS = 5 }; /* A tenant's long query gives way to the service and to short runs. */

typedef struct Command {
    LIST_ENTRY(Command) link;
    int64_t id; /* The broker's number for it; -1 once that broker is gone. */
    pid_t pid;
    struct event *deadline;
} Command;

typedef struct {
    int ours[3], theirs[3]; /* For its stdin, stdout and stderr. */
} Pipes;

static void close_pipes(Pipes *pipes)
{
    for (size_t i = 0; i < 3; i++) {
        close_fd(&pipes->ours[i]);
        close_fd(&pipes->theirs[i]);
    }
}

/* The command owns its pipes, or a script could not reopen them as /dev/stdin and /dev/stderr. */
static bool open_pipes(Pipes *pipes, const Identity *identity, Error *err)
{
    for (size_t i = 0; i < 3; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return error_from_errno(err, "make a pipe");
        pipes->theirs[i] = ends[i != STDIN_FILENO];
        pipes->ours[i] = ends[i == STDIN_FILENO];
        if (identity->layers & LAYER_UIDS && fchown(ends[0], identity->uid, identity->gid) < 0)
            return error_from_errno(err, "hand over a pipe");
    }
    return true;
}

static noreturn void execute(char *path, const Pipes *pipes)
{
    spawn_arrange_fds(pipes->theirs, 3, -1);
    Error err;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = min_size(files.rlim_max, 1024); /* What programs that use select() expect. */
    setrlimit(RLIMIT_NOFILE, &files);
    if (!confine_drop_capabilities(&err))
        fatal("%s", err.message);
    execve(path, (char *[]){path, NULL},
           (char *[]){"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", NULL});
    dprintf(STDERR_FILENO, "cannot execute the runner command as uid %u: %s\n", getuid(), strerror(errno));
    _exit(127);
}

/* In a pid namespace this ends all that it started. Without one, it ends those still in its group. */
static void kill_group(const Command *command)
{
    kill(-command->pid, SIGKILL);
}

static void on_deadline(int fd, short events, void *command)
{
    (void)fd, (void)events;
    kill_group(command);
}

static void track(Supervisor *supervisor, int64_t id, pid_t pid, int64_t kill_at_ms)
{
    Command *command = must(malloc(sizeof *command));
    *command = (Command){
        .id = id, .pid = pid, .deadline = must(evtimer_new(supervisor->loop, on_deadline, command))};
    if (kill_at_ms != INT64_MAX)
        timer_start(command->deadline, min_i64(max_i64(kill_at_ms, 0) - now_ms(), INT32_MAX));
    LIST_INSERT_HEAD(&supervisor->commands, command, link);
}

static bool has_room(const Supervisor *supervisor, Error *err)
{
    size_t running = 0;
    const Command *command = NULL;
    LIST_FOREACH (command, &supervisor->commands, link)
        running++;
    return running < COMMANDS_MAX || error_set(err, ERR_INTERNAL, "%d are running already", COMMANDS_MAX);
}

static void report_not_started(Supervisor *supervisor, int64_t id, const Error *err)
{
    LOG_EVENT(LOG_TROUBLE, "command_not_started", LOG_TEXT("cause", err->message));
    children_tell(supervisor, ROLE_BROKER,
                  &(Message){.type = MSG_COMMAND_ENDED, .head.status = {.id = id, .status = NOT_STARTED}});
}

bool command_start(Supervisor *supervisor, int64_t id, int64_t adapter, int64_t kill_at_ms)
{
    if (adapter < 0 || adapter >= ADAPTER_PROVIDED_COUNT || !supervisor->config.commands[adapter])
        return false;
    Identity identity = supervisor_identity(supervisor, UID_OF_COMMAND);
    CLEANUP(close_pipes) Pipes pipes = {{-1, -1, -1}, {-1, -1, -1}};
    Error err;
    pid_t pid = -1;
    bool ok = has_room(supervisor, &err) && open_pipes(&pipes, &identity, &err) &&
              spawn_fork(&identity, &pid, &err);
    if (pid == 0 && !ok)
        fatal("%s", err.message);
    if (pid == 0)
        execute(supervisor->config.commands[adapter], &pipes);
    if (ok) {
        track(supervisor, id, pid, kill_at_ms);
        children_tell(supervisor, ROLE_BROKER,
                      &(Message){.type = MSG_COMMAND_STARTED,
                                 .head.number = id,
                                 .fds = {pipes.ours[0], pipes.ours[1], pipes.ours[2]}});
    } else {
        report_not_started(supervisor, id, &err);
    }
    return true;
}

/* The helper's control socket goes to the broker, so nothing that a helper says is ever read here. */
bool command_start_helper(Supervisor *supervisor, int64_t id, Str place_name)
{
    CLEANUP(place_close)
    Place place = {.folder = -1, .identity = supervisor_identity(supervisor, UID_OF_HELPER)};
    Error err;
    pid_t pid = -1;
    bool ok = has_room(supervisor, &err) && place_open(&place, &supervisor->config, place_name, &err);
    Launch launch = {"ainl-helper", supervisor->helper_program_fd, place.identity, place.folder};
    AUTO_CLOSE int control = ok ? launch_program(&launch, &pid, &err) : -1;
    if (control < 0) {
        report_not_started(supervisor, id, &err);
        return true;
    }
    track(supervisor, id, pid, INT64_MAX);
    spawn_demote(pid, HELPER_NICENESS);
    /* It has limits of its own. The watch counts its memory with the workers'. */
    if (!watch_start(supervisor, pidfd_open(pid, 0),
                     (WatchHead){.kill_at_ms = INT64_MAX, .memory_bytes = INT64_MAX}))
        kill(pid, SIGKILL);
    Message settings = {
        .type = MSG_SETTINGS, .head.number = supervisor->layers, .body = str_from(place.layout)};
    if (wire_send(control, &settings))
        children_tell(supervisor, ROLE_BROKER,
                      &(Message){.type = MSG_HELPER_STARTED, .head.number = id, .fds = {control}});
    return true;
}

void command_stop(Supervisor *supervisor, int64_t id)
{
    Command *command = NULL;
    LIST_FOREACH (command, &supervisor->commands, link)
        if (command->id == id)
            kill_group(command);
}

void command_stop_all(Supervisor *supervisor)
{
    Command *command = NULL;
    LIST_FOREACH (command, &supervisor->commands, link) {
        command->id = -1;
        kill_group(command);
    }
}

void command_on_exit(Supervisor *supervisor, pid_t pid, int status)
{
    Command *command = LIST_FIRST(&supervisor->commands);
    while (command && command->pid != pid)
        command = LIST_NEXT(command, link);
    if (!command)
        return;
    children_tell(
        supervisor, ROLE_BROKER,
        &(Message){.type = MSG_COMMAND_ENDED, .head.status = {.id = command->id, .status = status}});
    LIST_REMOVE(command, link);
    event_free(command->deadline);
    free(command);
}
