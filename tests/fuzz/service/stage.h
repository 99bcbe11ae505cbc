/*
 * The real gateway, broker and store, on one event loop in the fuzzer's process and joined by real sockets.
 * Their supervisor, zygote, workers and helpers are the input's puppets. No host is granted.
 */
#pragma once

#include "broker/broker.h"
#include "gateway/gateway.h"

/* Our end of a socket. `fd` is the channel's, for bytes that are no message. */
typedef struct {
    Channel *channel;
    int fd;
} Line;

/* What the supervisor or zygote has been asked to start: a worker, a helper or a runner's command. */
typedef struct {
    int64_t id; /* Zero once it has exited. */
    Line line;
    Line broker; /* A worker's session. */
    bool is_caged, is_condemned;
} Puppet;

enum { PUPPETS_MAX = 64 };

typedef struct {
    Puppet all[PUPPETS_MAX];
    size_t count;
    Puppet *speaker; /* The newest to be given work, unless the input picks another. */
} Troupe;

typedef struct {
    struct event_base *loop;
    Gateway *gateway;
    Broker *broker;
    Line supervised[ROLE_COUNT]; /* The zygote's leads to the gateway. */
    Troupe workers, children;
    int64_t last_id;
} Stage;

extern Stage stage;

/* stage.c */
void stage_start(const char *settings);
void stage_settle(void); /* Runs the loop until nothing is left to do at this time. */
void stage_pass_time(int64_t ms);
void stage_link(Role a, Role b);
void stage_reload(const char *settings);
void stage_stop_waiting_runs(void);
void stage_save_store(void);
void stage_reset_store(void); /* To what was saved. */

/* Each target defines this. `message` is MSG_RUN. */
void worker_on_run(Puppet *worker, const Message *message);

/* puppets.c */
int line_open(Line *line, const Handler *handlers); /* Returns the other end. */
void puppet_exit(Troupe *troupe, Puppet *puppet, int64_t wait_status);
bool puppets_kill(bool only_condemned); /* False if there were none. */
extern const Handler supervisor_handlers[MSG_COUNT], zygote_handlers[MSG_COUNT];
