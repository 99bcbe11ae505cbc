/* The supervisor's state, and what its parts ask of each other. */
#pragma once

#include "messages/channel.h"
#include "supervisor/config/config.h"
#include "supervisor/launch.h"
#include "supervisor/layers.h"
#include "supervisor/listener.h"

#include <sys/queue.h>

typedef struct Supervisor Supervisor;

/* A role that must always be filled. */
typedef struct {
    Supervisor *supervisor;
    Role role;
    const char *name;
    Peer peer;
    int program_fd; /* Held open, so that a restart after an upgrade speaks our protocol. -1 if unneeded. */
    struct Child *holder; /* NULL while it waits for a restart. */
    int64_t started_ms, restart_delay_ms;
    struct event *restart_timer;
} Post;

typedef struct Child {
    LIST_ENTRY(Child) link;
    Post *post;
    pid_t pid;
    Channel *channel;
    bool ready;
    int pings_unanswered;
} Child;

typedef struct {
    Channel *loader;      /* To the process that is reading the configuration. */
    bool awaits_children; /* They have been sent it. */
    bool is_wanted_again;
} Reload;

struct Supervisor {
    Config config;
    Listener listener;
    unsigned layers;
    struct event_base *loop;
    Post posts[ROLE_COUNT];
    LIST_HEAD(, Child) children;
    int store_folder; /* -1 under --no-store. */
    int helper_program_fd;
    bool near_memory_limit;
    int64_t contended_until_ms;
    bool serving, is_draining;
    int first_folder; /* Where we were started, for relative paths. */
    Reload reload;
    int held_link; /* Under --on-demand, until the broker takes it; else -1. */
    int reloads;   /* How many have ended. */
    LIST_HEAD(, Watch) watches;
    struct event *watch_timer;
    LIST_HEAD(, Command) commands;
};

/* `offset` is a Role, UID_OF_COMMAND or UID_OF_HELPER. */
static inline Identity supervisor_identity(const Supervisor *supervisor, unsigned offset)
{
    return (Identity){supervisor->layers, supervisor->config.first_uid + offset,
                      supervisor->config.first_uid + offset, .is_unfiltered = offset == UID_OF_COMMAND,
                      .shares_network = offset == ROLE_BROKER || offset == UID_OF_COMMAND ||
                                        (offset == ROLE_STORE && supervisor->config.has_shared_store)};
}

/* children.c */
void children_tell(const Supervisor *supervisor, Role role, const Message *message);
void children_start(Supervisor *supervisor);
void children_start_one(Supervisor *supervisor, Role role);
void children_on_exit(Supervisor *supervisor, pid_t pid, int status);
void children_send_settings(const Supervisor *supervisor, Role role);
void children_ping(Supervisor *supervisor);
void children_kill_silent(Supervisor *supervisor);
void children_stop(Supervisor *supervisor);

/* requests.c */
Peer requests_peer(Role role);

/* on_demand.c: when the gateway is ready, and when the broker and the store are. */
void on_demand_begin(Supervisor *supervisor);
void on_demand_end(Supervisor *supervisor);

/* reload.c */
void reload_begin(Supervisor *supervisor);
void reload_on_children_heard(Supervisor *supervisor); /* Every ping so far has been answered. */

/* watch.c: kills the worker behind `pidfd`, which is taken, when it passes either limit. If false, the caller
 * must. */
MUST_USE bool watch_start(Supervisor *supervisor, int pidfd, WatchHead limits);

/* command.c: the operator's commands and tenants' helpers, started for the broker. False if it asks amiss. */
bool command_start(Supervisor *supervisor, int64_t id, int64_t adapter, int64_t kill_at_ms);
bool command_start_helper(Supervisor *supervisor, int64_t id, Str tenant);
void command_stop(Supervisor *supervisor, int64_t id);
void command_stop_all(Supervisor *supervisor);
void command_on_exit(Supervisor *supervisor, pid_t pid, int status);
