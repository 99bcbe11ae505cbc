/* What the puppets do unasked: start one another, and check what they are told. */
#include "tests/fuzz/service/stage.h"

#include "tests/fuzz/common/fuzz.h"

#include <stddef.h>
#include <sys/socket.h>

static void on_line_closed(void *line, bool misbehaved)
{
    REQUIRE(!misbehaved);
    ((Line *)line)->channel = NULL;
}

static void line_take(Line *line, int fd, const Handler *handlers)
{
    static Peer peers[8];
    Peer *peer = peers;
    while (peer->handlers && peer->handlers != handlers)
        peer++;
    *peer = (Peer){handlers, on_line_closed};
    *line = (Line){channel_open(stage.loop, fd, peer, line), fd};
}

int line_open(Line *line, const Handler *handlers)
{
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    line_take(line, pair[0], handlers);
    return pair[1];
}

static Puppet *puppet_at(void *line, size_t offset)
{
    return (Puppet *)((char *)line - offset);
}

static bool ignore(void *line, Message *message)
{
    (void)line, (void)message;
    return true;
}

static bool on_run(void *line, Message *message)
{
    stage.workers.speaker = puppet_at(line, offsetof(Puppet, line));
    worker_on_run(stage.workers.speaker, message);
    return true;
}

static bool on_call_result(void *line, Message *message)
{
    REQUIRE(!puppet_at(line, offsetof(Puppet, broker))->is_caged || message->head.status.status != CALL_OK);
    REQUIRE(message->head.status.tail_bytes <= (int64_t)message->body.len);
    return true;
}

static bool on_broker(void *line, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_CALL_RESULT] = {on_call_result}};
    Puppet *worker = puppet_at(line, offsetof(Puppet, line));
    REQUIRE(!worker->broker.fd); /* One session a run. */
    line_take(&worker->broker, take_fd(&message->fds[0]), handlers);
    return true;
}

/* NULL if there have been too many, which the service is told as a failure to fork. */
static Puppet *puppet_new(Troupe *troupe, int64_t id)
{
    Puppet *puppet = troupe->count < PUPPETS_MAX ? &troupe->all[troupe->count++] : NULL;
    if (puppet)
        *puppet = (Puppet){.id = id};
    return puppet;
}

static bool on_spawn(void *line, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {
        [MSG_RUN] = {on_run}, [MSG_MODULE] = {ignore}, [MSG_BROKER] = {on_broker}};
    for (int64_t i = 0; i < message->head.number; i++) {
        Puppet *worker = puppet_new(&stage.workers, ++stage.last_id);
        AUTO_CLOSE int fd = worker ? line_open(&worker->line, handlers) : -1;
        channel_send(((Line *)line)->channel, &(Message){.type = worker ? MSG_WORKER : MSG_NO_WORKER,
                                                         .head.number = stage.last_id,
                                                         .fds = {fd}});
    }
    return true;
}

static void condemn(Troupe *troupe, int64_t id)
{
    for (size_t i = 0; i < troupe->count; i++)
        troupe->all[i].is_condemned |= troupe->all[i].id == id;
}

static bool on_watch(void *line, Message *message)
{
    (void)line;
    if (message->head.watch.kill_at_ms <= now_ms())
        condemn(&stage.workers, message->head.watch.pid);
    return true;
}

static bool on_stop(void *line, Message *message)
{
    (void)line;
    condemn(&stage.children, message->head.number);
    return true;
}

static bool on_errand(void *line, Message *message)
{
    (void)message;
    stage.children.speaker = puppet_at(line, offsetof(Puppet, line));
    return true;
}

/* Writes to a command fail, as if it had closed its input. Its output and errors share a socket. */
static bool on_start(void *line, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_FOLDER] = {on_errand}};
    Message reply = {.type = MSG_COMMAND_ENDED, .head.status.id = message->head.number};
    Puppet *child = puppet_new(&stage.children, message->head.number);
    AUTO_CLOSE int fd = child ? line_open(&child->line, handlers) : -1;
    if (child) {
        reply.type = message->type == MSG_HELPER_START ? MSG_HELPER_STARTED : MSG_COMMAND_STARTED;
        reply.fds[0] = reply.fds[1] = reply.fds[2] = fd;
        stage.children.speaker = child;
    }
    AUTO_CLOSE int nowhere = reply.type == MSG_COMMAND_STARTED ? socket(AF_UNIX, SOCK_DGRAM, 0) : -1;
    if (nowhere >= 0)
        reply.fds[STDIN_FILENO] = nowhere;
    return channel_send(((Line *)line)->channel, &reply);
}

const Handler zygote_handlers[MSG_COUNT] = {
    [MSG_SPAWN] = {on_spawn}, [MSG_WATCH] = {on_watch}, [MSG_RETIRE] = {ignore}};
const Handler supervisor_handlers[MSG_COUNT] = {[MSG_HELPER_START] = {on_start},
                                                [MSG_COMMAND_START] = {on_start},
                                                [MSG_COMMAND_STOP] = {on_stop},
                                                [MSG_CONTENDED] = {ignore}};

void puppet_exit(Troupe *troupe, Puppet *puppet, int64_t wait_status)
{
    bool is_worker = troupe == &stage.workers;
    channel_close(&puppet->line.channel);
    channel_close(&puppet->broker.channel);
    if (puppet->id)
        channel_send(stage.supervised[is_worker ? ROLE_ZYGOTE : ROLE_BROKER].channel,
                     &(Message){.type = is_worker ? MSG_EXITED : MSG_COMMAND_ENDED,
                                .head.status = {.id = puppet->id, .status = wait_status}});
    puppet->id = 0;
}

static bool kill_some(Troupe *troupe, bool only_condemned)
{
    bool any = false;
    for (Puppet *puppet = troupe->all; puppet < troupe->all + troupe->count; puppet++) {
        if (puppet->id && (puppet->is_condemned || !only_condemned)) {
            puppet_exit(troupe, puppet, SIGKILL);
            any = true;
        }
    }
    return any;
}

bool puppets_kill(bool only_condemned)
{
    bool any = kill_some(&stage.workers, only_condemned);
    return kill_some(&stage.children, only_condemned) || any;
}
