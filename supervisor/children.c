/*
 * Starting, linking and restarting the gateway, broker, store and zygote. Runs in the supervisor, and
 * distrusts them all: the tables below are everything that each can ask of it, and no message has a body.
 */
#include "supervisor/supervisor.h"

#include "lib/files.h"
#include "lib/log.h"
#include "supervisor/notify.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { RESTART_DELAY_MIN_MS = 50, RESTART_DELAY_MAX_MS = 5000, HEALTHY_AFTER_MS = 10000 };

/* How many pings a child may leave unanswered. The store may be waiting for a slow disk or server. */
enum { PATIENCE = 5, PATIENCE_FOR_STORE = 30 };

static const char *const names[ROLE_COUNT] = {
    [ROLE_GATEWAY] = "ainl-gateway",
    [ROLE_BROKER] = "ainl-broker",
    [ROLE_STORE] = "ainl-store",
    [ROLE_ZYGOTE] = "ainl-zygote",
};

/* Who gets a socket to whom. */
static const Role links[][2] = {{ROLE_BROKER, ROLE_STORE},
                                {ROLE_GATEWAY, ROLE_ZYGOTE},
                                {ROLE_GATEWAY, ROLE_STORE},
                                {ROLE_GATEWAY, ROLE_BROKER}};
enum { LINKS_ON_DEMAND = 2 };

static void start(Post *post);

static void link_posts(const Post *first, const Post *second)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        fatal("cannot link %s to %s: %s", first->name, second->name, strerror(errno));
    channel_send(first->holder->channel,
                 &(Message){.type = MSG_LINK, .head.number = second->role, .fds = {pair[0]}});
    channel_send(second->holder->channel,
                 &(Message){.type = MSG_LINK, .head.number = first->role, .fds = {pair[1]}});
    close(pair[0]);
    close(pair[1]);
}

static bool is_ready(const Post *post)
{
    return post->holder && post->holder->ready;
}

/* Of those that have been started. */
static bool all_ready(const Supervisor *supervisor)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (supervisor->posts[role].started_ms && !is_ready(&supervisor->posts[role]))
            return false;
    return true;
}

static void open_for_requests(Supervisor *supervisor)
{
    supervisor->serving = true;
    if (supervisor->config.check_only) {
        event_base_loopbreak(supervisor->loop);
        return;
    }
    if (supervisor->config.on_demand)
        on_demand_begin(supervisor);
    children_tell(supervisor, ROLE_GATEWAY,
                  &(Message){.type = MSG_MEMORY, .head.number = supervisor->near_memory_limit});
    channel_send(supervisor->posts[ROLE_GATEWAY].holder->channel,
                 &(Message){.type = MSG_LISTENER, .fds = {supervisor->listener.fd}});
    LOG_EVENT(LOG_ROUTINE, "ready", LOG_TEXT("listen", supervisor->listener.name),
              LOG_TEXT("profile", supervisor->config.profile_name));
    notify("READY=1");
}

static bool on_ready(void *owner, Message *message)
{
    (void)message;
    Child *child = owner;
    Supervisor *supervisor = child->post->supervisor;
    if (child->ready)
        return false;
    child->ready = true;

    for (size_t i = 0; i < (supervisor->config.on_demand ? LINKS_ON_DEMAND : COUNT_OF(links)); i++) {
        Post *first = &supervisor->posts[links[i][0]];
        Post *second = &supervisor->posts[links[i][1]];
        if ((child->post == first || child->post == second) && is_ready(first) && is_ready(second))
            link_posts(first, second);
    }
    if (supervisor->held_link >= 0 && is_ready(&supervisor->posts[ROLE_BROKER]) && all_ready(supervisor))
        on_demand_end(supervisor);
    if (supervisor->serving ? child->post->role == ROLE_GATEWAY : all_ready(supervisor))
        open_for_requests(supervisor);
    return true;
}

static bool has_caught_up(const Post *post)
{
    return is_ready(post) && post->holder->pings_unanswered == 0;
}

static bool on_ping(void *owner, Message *message)
{
    (void)message;
    Child *child = owner;
    Supervisor *supervisor = child->post->supervisor;
    if (child->pings_unanswered == 0)
        return false;
    child->pings_unanswered--;
    if (has_caught_up(&supervisor->posts[ROLE_GATEWAY]) && has_caught_up(&supervisor->posts[ROLE_BROKER]))
        reload_on_children_heard(supervisor);
    return true;
}

static bool on_drained(void *owner, Message *message)
{
    (void)message;
    Supervisor *supervisor = ((Child *)owner)->post->supervisor;
    return supervisor->is_draining && event_base_loopbreak(supervisor->loop) == 0;
}

static bool on_contended(void *owner, Message *message)
{
    (void)message;
    ((Child *)owner)->post->supervisor->contended_until_ms = now_ms() + CONTENTION_LASTS_MS;
    return true;
}

static bool on_watch(void *owner, Message *message)
{
    watch_start(((Child *)owner)->post->supervisor, take_fd(&message->fds[0]), message->head.watch);
    return true;
}

/* The old zygote loses its post, but lives on until its last worker has gone. */
static bool on_rotate(void *owner, Message *message)
{
    (void)message;
    Child *old = owner;
    if (old->post->holder != old || !old->ready)
        return false;
    start(old->post);
    return true;
}

static bool on_command_start(void *owner, Message *message)
{
    const MessageHead *head = &message->head;
    Supervisor *supervisor = ((Child *)owner)->post->supervisor;
    if (message->type == MSG_HELPER_START)
        return command_start_helper(supervisor, head->helper.id, HEAD_TEXT(head->helper.tenant));
    return command_start(supervisor, head->command.id, head->command.adapter, head->command.kill_at_ms);
}

static bool on_command_stop(void *owner, Message *message)
{
    command_stop(((Child *)owner)->post->supervisor, message->head.number);
    return true;
}

/* Whether it is exiting or has lied, it is finished. Its exit brings the restart. */
static void on_closed(void *owner, bool misbehaved)
{
    Child *child = owner;
    child->channel = NULL;
    child->ready = false;
    if (misbehaved)
        LOG_EVENT(LOG_TROUBLE, "child_misbehaved", LOG_TEXT("child", child->post->name));
    kill(child->pid, SIGKILL);
}

static const Handler handlers[ROLE_COUNT][MSG_COUNT] = {
    [ROLE_GATEWAY] = {[MSG_READY] = {on_ready},
                      [MSG_DRAINED] = {on_drained},
                      [MSG_CONTENDED] = {on_contended},
                      [MSG_PING] = {on_ping}},
    [ROLE_BROKER] = {[MSG_READY] = {on_ready},
                     [MSG_PING] = {on_ping},
                     [MSG_COMMAND_START] = {on_command_start},
                     [MSG_HELPER_START] = {on_command_start},
                     [MSG_COMMAND_STOP] = {on_command_stop}},
    [ROLE_STORE] = {[MSG_READY] = {on_ready}, [MSG_PING] = {on_ping}},
    [ROLE_ZYGOTE] = {[MSG_READY] = {on_ready},
                     [MSG_PING] = {on_ping},
                     [MSG_WATCH_PIDFD] = {on_watch},
                     [MSG_ROTATE] = {on_rotate}},
};

/* At once the first time; then with a delay that doubles until the child has stayed up for a while. */
static void restart_later(Post *post, const char *cause)
{
    if (!post->supervisor->serving || post->supervisor->config.on_demand)
        fatal("%s could not %s (%s)", post->name, post->supervisor->serving ? "serve" : "start", cause);
    if (now_ms() - post->started_ms > HEALTHY_AFTER_MS)
        post->restart_delay_ms = 0;
    LOG_EVENT(LOG_TROUBLE, "child_restart", LOG_TEXT("child", post->name), LOG_TEXT("cause", cause),
              LOG_NUMBER("delay_ms", post->restart_delay_ms));
    timer_start(post->restart_timer, post->restart_delay_ms);
    post->restart_delay_ms =
        min_i64(max_i64(2 * post->restart_delay_ms, RESTART_DELAY_MIN_MS), RESTART_DELAY_MAX_MS);
}

static void start(Post *post)
{
    Supervisor *supervisor = post->supervisor;
    post->holder = NULL;
    post->started_ms = now_ms();
    Launch launch = {post->name, post->program_fd, supervisor_identity(supervisor, post->role),
                     post->role == ROLE_STORE ? supervisor->store_folder : -1};
    Error err;
    pid_t pid = 0;
    AUTO_CLOSE int ours = launch_program(&launch, &pid, &err);
    if (ours < 0) {
        restart_later(post, err.message);
        return;
    }
    Child *child = must(malloc(sizeof *child));
    *child = (Child){.post = post,
                     .pid = pid,
                     .channel = channel_open(supervisor->loop, take_fd(&ours), &post->peer, child)};
    LIST_INSERT_HEAD(&supervisor->children, child, link);
    post->holder = child;
    children_send_settings(supervisor, post->role);
}

static void on_restart_due(int fd, short events, void *post)
{
    (void)fd, (void)events;
    start(post);
}

void children_start_one(Supervisor *supervisor, Role role)
{
    if (supervisor->posts[role].program_fd >= 0)
        start(&supervisor->posts[role]);
}

void children_start(Supervisor *supervisor)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        Post *post = &supervisor->posts[role];
        const char *name =
            role == ROLE_STORE && supervisor->config.has_shared_store ? "ainl-store-postgresql" : names[role];
        *post = (Post){
            .supervisor = supervisor,
            .role = role,
            .name = name,
            .peer = {handlers[role], on_closed},
            .program_fd =
                role != ROLE_STORE || supervisor->store_folder >= 0 ? launch_open_program(name) : -1,
            .restart_timer = must(evtimer_new(supervisor->loop, on_restart_due, post)),
        };
        if (!supervisor->config.on_demand || role == ROLE_GATEWAY || role == ROLE_ZYGOTE)
            children_start_one(supervisor, role);
    }
}

void children_on_exit(Supervisor *supervisor, pid_t pid, int status)
{
    Child *child = LIST_FIRST(&supervisor->children);
    while (child && child->pid != pid)
        child = LIST_NEXT(child, link);
    if (!child)
        return;
    Post *post = child->post;
    bool held_post = post->holder == child;
    LIST_REMOVE(child, link);
    channel_close(&child->channel);
    free(child);
    if (!held_post)
        return;
    post->holder = NULL;
    if (post->role == ROLE_GATEWAY && supervisor->is_draining) {
        event_base_loopbreak(supervisor->loop);
        return;
    }
    if (post->role == ROLE_BROKER)
        command_stop_all(supervisor);
    AUTO_FREE char *cause = WIFSIGNALED(status) ? text_format("SIG%s", sigabbrev_np(WTERMSIG(status)))
                                                : text_format("exit status %d", WEXITSTATUS(status));
    restart_later(post, cause);
}

void children_tell(const Supervisor *supervisor, Role role, const Message *message)
{
    if (supervisor->posts[role].holder)
        channel_send(supervisor->posts[role].holder->channel, message);
}

void children_send_settings(const Supervisor *supervisor, Role role)
{
    AUTO_JSON json_object *settings = config_settings_for(&supervisor->config, role);
    children_tell(
        supervisor, role,
        &(Message){.type = MSG_SETTINGS, .head.number = supervisor->layers, .body = document_text(settings)});
}

void children_ping(Supervisor *supervisor)
{
    Child *child = NULL;
    LIST_FOREACH (child, &supervisor->children, link)
        if (child->ready)
            child->pings_unanswered += channel_send(child->channel, &(Message){.type = MSG_PING});
}

/* Pings are counted, not seconds, so that a pause of the whole machine kills nobody. */
void children_kill_silent(Supervisor *supervisor)
{
    Child *child = NULL;
    LIST_FOREACH (child, &supervisor->children, link) {
        if (child->pings_unanswered >= (child->post->role == ROLE_STORE ? PATIENCE_FOR_STORE : PATIENCE)) {
            LOG_EVENT(LOG_TROUBLE, "child_silent", LOG_TEXT("child", child->post->name));
            kill(child->pid, SIGKILL);
        }
    }
}

void children_stop(Supervisor *supervisor)
{
    Child *child = NULL;
    LIST_FOREACH (child, &supervisor->children, link)
        kill(child->pid, SIGKILL);
}
