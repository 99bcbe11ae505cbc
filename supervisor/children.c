/* Starting, pinging and restarting the gateway, broker, store and zygote. Runs in the supervisor. */
#include "supervisor/supervisor.h"

#include "lib/files.h"
#include "lib/log.h"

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
            .peer = requests_peer(role),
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

/*
 * Pings are counted, not seconds, so that a pause of the whole machine kills nobody. A child that is not yet
 * ready counts as silent, but for the store, whose migration takes as long as it takes.
 */
void children_kill_silent(Supervisor *supervisor)
{
    Child *child = NULL;
    LIST_FOREACH (child, &supervisor->children, link) {
        bool is_store = child->post->role == ROLE_STORE;
        child->pings_unanswered += !child->ready && !is_store;
        if (child->pings_unanswered >= (is_store ? PATIENCE_FOR_STORE : PATIENCE)) {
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
