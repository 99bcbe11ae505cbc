/* Starting a process under its own uid and in its own namespaces. */
#pragma once

#include "lib/error.h"

#include <sys/types.h>

typedef struct {
    unsigned layers; /* Which of LAYER_UIDS and LAYER_NAMESPACES to apply. */
    uid_t uid;
    gid_t gid;
    bool shares_network; /* Else it gets a network namespace with nothing in it. */
    /*
     * It has no filter to keep it from our terminal, so it gets its own session. The others stay in ours: the
     * kernel may share the cores equally among sessions, and then a demoted worker would not yield to them.
     */
    bool is_unfiltered;
} Identity;

/*
 * Like fork: `*pid` is 0 in the child, which has taken on `identity` and dies with the supervisor.
 * In a user namespace of its own, it holds that namespace's capabilities, which mean nothing outside.
 * False in the parent means there is no child; false in the child means that it must exit.
 */
MUST_USE bool spawn_fork(const Identity *identity, pid_t *pid, Error *err);

/* In the child: makes `fds` descriptors 0, 1, …, and closes the rest at exec. Returns a copy of `keep`. */
int spawn_arrange_fds(const int *fds, int count, int keep);

/* In the child: lets the next program keep what it needs to mount its empty root, and then to drop it all. */
void spawn_pass_on_capabilities(void);

/* Makes a process that much nicer than we are. */
void spawn_demote(pid_t pid, int steps);
