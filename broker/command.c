/*
 * Feeding the operator's runner command and collecting what it writes (declared in adapters/call.h). Runs in
 * the broker, which cannot start a process: it asks the supervisor, and is handed the pipes.
 */
#include "broker/broker.h"

#include <errno.h>
#include <sys/ioctl.h>

enum { STDERR_KEPT_BYTES = 4096, COMMANDS_PER_TENANT = 64 };

typedef struct Command {
    LIST_ENTRY(Command) link;
    Call *call;
    CommandDone *done;
    int64_t id;
    Buf streams[3]; /* What goes to its stdin, and what came from its stdout and stderr. */
    size_t written;
    struct event *pipes[3];
} Command;

static void close_pipe(Command *command, int stream)
{
    if (!command->pipes[stream])
        return;
    int fd = event_get_fd(command->pipes[stream]);
    event_free(command->pipes[stream]);
    close(fd);
    command->pipes[stream] = NULL;
}

static void command_free(Command *command)
{
    for (int stream = 0; stream < 3; stream++) {
        close_pipe(command, stream);
        buf_free(&command->streams[stream]);
    }
    LIST_REMOVE(command, link);
    free(command);
}

static void ask_to_stop(const Command *command)
{
    Broker *broker = open_call_of(command->call)->session->broker;
    channel_send(broker->supervisor, &(Message){.type = MSG_COMMAND_STOP, .head.number = command->id});
}

static void abort_command(void *command)
{
    ask_to_stop(command);
    command_free(command);
}

/* Why its output cannot be kept, or NULL. */
static const char *problem_of(const Command *command)
{
    const Buf *output = &command->streams[STDOUT_FILENO];
    if (output->failed)
        return "the runner's reply is too large: this tenant has too much in flight";
    return output->len > response_max_bytes(command->call->narrowing) ? "the runner's reply is too large"
                                                                      : NULL;
}

/* A small reply is never refused. A large one counts against its tenant's share. */
static void charge_if_large(const Command *command, Buf *output, size_t more)
{
    if (output->budget || output->len + more <= SMALL_MESSAGE_BYTES)
        return;
    output->budget = &open_call_of(command->call)->session->share->memory;
    budget_account(output->budget, 0, output->capacity);
}

/* One read. False when there is no more for now. */
static bool read_pipe(Command *command, int stream)
{
    if (!command->pipes[stream])
        return false;
    char bytes[64 * 1024];
    ssize_t got = read(event_get_fd(command->pipes[stream]), bytes, sizeof bytes);
    Buf *kept = &command->streams[stream];
    size_t room = stream == STDERR_FILENO ? STDERR_KEPT_BYTES - kept->len : sizeof bytes;
    if (got > 0 && stream == STDOUT_FILENO)
        charge_if_large(command, kept, (size_t)got);
    if (got > 0)
        buf_add_bytes(kept, bytes, min_size((size_t)got, room));
    if (got == 0 || (got < 0 && errno != EAGAIN))
        close_pipe(command, stream);
    if (stream == STDOUT_FILENO && problem_of(command)) {
        close_pipe(command, stream);
        ask_to_stop(command);
    }
    return got > 0 && room;
}

static void on_pipe(int fd, short events, void *context)
{
    Command *command = context;
    if (events & EV_READ) {
        bool is_output = command->pipes[STDOUT_FILENO] && fd == event_get_fd(command->pipes[STDOUT_FILENO]);
        read_pipe(command, is_output ? STDOUT_FILENO : STDERR_FILENO);
        return;
    }
    Str left = str_skip(buf_str(&command->streams[STDIN_FILENO]), command->written);
    ssize_t sent = write(fd, left.ptr, left.len);
    command->written += sent > 0 ? (size_t)sent : 0;
    if (sent == (ssize_t)left.len || (sent < 0 && errno != EAGAIN))
        close_pipe(command, STDIN_FILENO);
}

static Command *find(Broker *broker, int64_t id)
{
    Command *command = LIST_FIRST(&broker->commands);
    while (command && command->id != id)
        command = LIST_NEXT(command, link);
    return command;
}

bool command_on_started(void *broker, Message *message)
{
    Command *command = find(broker, message->head.number);
    for (int stream = 0; command && stream < 3; stream++) {
        if (ioctl(message->fds[stream], FIONBIO, &(int){1}) < 0)
            continue;
        short events = (short)(EV_PERSIST | (stream == STDIN_FILENO ? EV_WRITE : EV_READ));
        command->pipes[stream] = must(
            event_new(((Broker *)broker)->loop, take_fd(&message->fds[stream]), events, on_pipe, command));
        event_add(command->pipes[stream], NULL);
    }
    return true;
}

bool command_on_ended(void *broker, Message *message)
{
    Command *command = find(broker, message->head.status.id);
    if (!command) {
        folder_on_helper_ended(broker, message->head.status.id);
        return true;
    }
    while (read_pipe(command, STDOUT_FILENO) || read_pipe(command, STDERR_FILENO))
        continue;
    int status = (int)message->head.status.status;
    command->done(command->call,
                  &(CommandResult){
                      .exit_status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status),
                      .problem = problem_of(command),
                      .output = buf_str(&command->streams[STDOUT_FILENO]),
                      .errors = buf_str(&command->streams[STDERR_FILENO]),
                  });
    command_free(command);
    return true;
}

static size_t commands_of(const Session *session)
{
    size_t count = 0;
    const Command *command = NULL;
    LIST_FOREACH (command, &session->broker->commands, link)
        count += open_call_of(command->call)->session->share == session->share;
    return count;
}

void call_command(Call *call, Str input, CommandDone *done)
{
    OpenCall *open = open_call_of(call);
    Broker *broker = open->session->broker;
    if (commands_of(open->session) >= COMMANDS_PER_TENANT) {
        call_fail(call, CALL_FAILED, "this tenant already has %d runner commands running",
                  COMMANDS_PER_TENANT);
        return;
    }
    Command *command = must(malloc(sizeof *command));
    *command = (Command){.call = call, .done = done, .id = ++broker->last_id};
    buf_add(&command->streams[STDIN_FILENO], input);
    LIST_INSERT_HEAD(&broker->commands, command, link);
    open->abort = abort_command;
    open->work = command;
    /* The session's end stops it at the deadline. The supervisor's own timer is for when we cannot. */
    channel_send(broker->supervisor,
                 &(Message){.type = MSG_COMMAND_START,
                            .head.command = {command->id, open->session->deadline_ms + DEADLINE_GRACE_MS,
                                             catalog_id(call->adapter)}});
}
