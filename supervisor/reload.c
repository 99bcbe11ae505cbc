/*
 * SIGHUP. A fork of the supervisor reads the configuration, and rehearses it on a gateway and a broker of its
 * own. Any mistake is fatal only to them. What passes is handed to the live ones, which read it the same way.
 */
#include "supervisor/supervisor.h"

#include "lib/files.h"
#include "lib/log.h"
#include "messages/wire.h"
#include "supervisor/notify.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const Role reloading_roles[] = {ROLE_BROKER, ROLE_GATEWAY};

static void rehearse(const Supervisor *supervisor, const Config *config, Role role)
{
    const Post *post = &supervisor->posts[role];
    Launch launch = {post->name, post->program_fd, supervisor_identity(supervisor, role), -1};
    Error err;
    pid_t pid = 0;
    AUTO_CLOSE int child = launch_program(&launch, &pid, &err);
    if (child < 0)
        fatal("%s", err.message);
    AUTO_JSON json_object *settings = config_settings_for(config, role);
    Message message = {
        .type = MSG_SETTINGS, .head.number = supervisor->layers, .body = document_text(settings)};
    bool ok =
        wire_send(child, &message) && wire_receive(child, &message, &(Buf){0}) && message.type == MSG_READY;
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    if (!ok)
        _exit(1);
}

static noreturn void load(const Supervisor *supervisor, int parent)
{
    enum { PATIENCE_S = 60 };
    static const int handled[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    alarm(PATIENCE_S);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || fchdir(supervisor->first_folder) < 0)
        fatal("cannot return to the folder that the service was started in: %s", strerror(errno));
    Config config = config_reload(&supervisor->config);
    for (size_t i = 0; i < COUNT_OF(reloading_roles); i++)
        rehearse(supervisor, &config, reloading_roles[i]);
    _exit(!wire_send(parent, &(Message){.type = MSG_SETTINGS, .body = document_text(config.settings)}));
}

static void finish(Supervisor *supervisor, LogLevel level, const char *event)
{
    Reload *reload = &supervisor->reload;
    bool again = reload->is_wanted_again;
    channel_close(&reload->loader);
    *reload = (Reload){0};
    LOG_EVENT(level, event, LOG_NUMBER("tenants", json_object_object_length(supervisor->config.data_keys)));
    /* systemd/reload waits for this text to change, and reads its last word. */
    AUTO_FREE char *state = text_format("READY=1\nSTATUS=reload %d %s", ++supervisor->reloads,
                                        level == LOG_ROUTINE ? "applied" : "refused; the old settings stay");
    if (again)
        reload_begin(supervisor);
    else if (supervisor->serving && !supervisor->is_draining)
        notify(state);
}

static bool on_loaded(void *owner, Message *message)
{
    Supervisor *supervisor = owner;
    Error err;
    json_object *settings = document_parse(message->body, &err);
    if (!settings)
        return false;
    config_adopt(&supervisor->config, settings);
    channel_close(&supervisor->reload.loader);
    for (size_t i = 0; i < COUNT_OF(reloading_roles); i++)
        children_send_settings(supervisor, reloading_roles[i]);
    supervisor->reload.awaits_children = true;
    children_ping(supervisor);
    return true;
}

static void on_loader_failed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    Supervisor *supervisor = owner;
    supervisor->reload.loader = NULL;
    finish(supervisor, LOG_TROUBLE, "reload_failed");
}

void reload_on_children_heard(Supervisor *supervisor)
{
    if (supervisor->reload.awaits_children)
        finish(supervisor, LOG_ROUTINE, "reloaded");
}

void reload_begin(Supervisor *supervisor)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_SETTINGS] = {on_loaded}};
    static const Peer loader = {handlers, on_loader_failed};
    Reload *reload = &supervisor->reload;
    reload->is_wanted_again = reload->loader || reload->awaits_children;
    if (reload->is_wanted_again || supervisor->is_draining)
        return;
    notify("RELOADING=1");
    int pair[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 ? fork() : -1;
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    if (pid == 0)
        load(supervisor, theirs);
    if (pid < 0)
        finish(supervisor, LOG_TROUBLE, "reload_failed");
    else
        reload->loader = channel_open(supervisor->loop, take_fd(&ours), &loader, supervisor);
}
