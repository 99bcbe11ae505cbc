/* The supervisor's state, and what its parts ask of each other. */
#pragma once

#include "messages/channel.h"
#include "supervisor/config.h"
#include "supervisor/listener.h"

#include <sys/queue.h>

typedef struct Supervisor Supervisor;

/* A role that must always be filled. */
typedef struct {
    Supervisor *supervisor;
    Role role;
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
} Child;

struct Supervisor {
    Config config;
    Listener listener;
    unsigned layers;
    struct event_base *loop;
    Post posts[ROLE_COUNT];
    LIST_HEAD(, Child) children;
    int store_folder; /* -1 if no grant needs a store. */
    bool serving;
    LIST_HEAD(, Watch) watches;
    struct event *watch_timer;
    LIST_HEAD(, Command) commands;
};

/* children.c */
void children_start(Supervisor *supervisor);
void children_on_exit(Supervisor *supervisor, pid_t pid, int status);
void children_stop(Supervisor *supervisor);

/* watch.c: kills the worker behind `pidfd`, which is taken, when it passes either limit. */
void watch_start(Supervisor *supervisor, int pidfd, WatchHead limits);

/* command.c: the operator's runner command, started for the broker. */
bool command_start(Supervisor *supervisor, int64_t id, int64_t kill_at_ms);
void command_stop(Supervisor *supervisor, int64_t id);
void command_stop_all(Supervisor *supervisor);
void command_on_exit(Supervisor *supervisor, pid_t pid, int status);
