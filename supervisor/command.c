/*
 * Running the operator's runner command for the broker. Runs in the supervisor. The broker chooses when and
 * for how long, never what: it sends no path, argument, variable or descriptor.
 */
#include "supervisor/supervisor.h"

#include "confine/confine.h"
#include "lib/log.h"
#include "supervisor/layers.h"
#include "supervisor/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

enum { COMMANDS_MAX = 256, NOT_STARTED = 127 << 8 /* As waitpid gives exit status 127. */ };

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
        if (identity->layers & LAYER_UIDS && fchown(ends[0], identity->uid, identity->uid) < 0)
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

static void tell_broker(Supervisor *supervisor, const Message *message)
{
    const Child *broker = supervisor->posts[ROLE_BROKER].holder;
    if (broker)
        channel_send(broker->channel, message);
}

static bool launch(Supervisor *supervisor, int64_t id, int64_t kill_at_ms, Error *err)
{
    Identity identity = {.layers = supervisor->layers,
                         .uid = supervisor->config.first_uid + UID_OF_COMMAND,
                         .shares_network = true};
    CLEANUP(close_pipes) Pipes pipes = {{-1, -1, -1}, {-1, -1, -1}};
    pid_t pid = -1;
    bool ok = open_pipes(&pipes, &identity, err) && spawn_fork(&identity, &pid, err);
    if (pid == 0 && !ok)
        fatal("%s", err->message);
    if (pid == 0)
        execute(supervisor->config.runner_command, &pipes);
    if (!ok)
        return false;
    Command *command = must(malloc(sizeof *command));
    *command = (Command){
        .id = id, .pid = pid, .deadline = must(evtimer_new(supervisor->loop, on_deadline, command))};
    timer_start(command->deadline, min_i64(max_i64(kill_at_ms, 0) - now_ms(), INT32_MAX));
    LIST_INSERT_HEAD(&supervisor->commands, command, link);
    tell_broker(supervisor, &(Message){.type = MSG_COMMAND_STARTED,
                                       .head.number = id,
                                       .fds = {pipes.ours[0], pipes.ours[1], pipes.ours[2]}});
    return true;
}

bool command_start(Supervisor *supervisor, int64_t id, int64_t kill_at_ms)
{
    if (!supervisor->config.runner_command)
        return false;
    size_t running = 0;
    Command *command = NULL;
    LIST_FOREACH (command, &supervisor->commands, link)
        running++;
    Error err;
    if (running < COMMANDS_MAX ? launch(supervisor, id, kill_at_ms, &err)
                               : error_set(&err, ERR_INTERNAL, "%d are running already", COMMANDS_MAX))
        return true;
    LOG_EVENT(LOG_TROUBLE, "command_not_started", LOG_TEXT("cause", err.message));
    tell_broker(supervisor,
                &(Message){.type = MSG_COMMAND_ENDED, .head.status = {.id = id, .status = NOT_STARTED}});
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
    kill_group(command); /* Stragglers. While one lives, the group's number cannot be reused. */
    tell_broker(supervisor,
                &(Message){.type = MSG_COMMAND_ENDED, .head.status = {.id = command->id, .status = status}});
    LIST_REMOVE(command, link);
    event_free(command->deadline);
    free(command);
}
