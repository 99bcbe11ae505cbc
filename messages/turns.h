/*
 * One party's turns at an event loop that it shares. Its work runs at once until it has had a slice of time.
 * The rest then waits, in order, through a pause in which the loop serves others.
 */
#pragma once

#include "messages/channel.h"

#include <sys/queue.h>

enum { TURNS_SLICE_US = 2000 };

typedef struct Turn {
    void (*run)(void *context); /* It may free the turn. */
    void *context;
    bool goes_first;

    struct Turns *waits_in; /* Or NULL. */
    TAILQ_ENTRY(Turn) link;
} Turn;

typedef struct Turns {
    TAILQ_HEAD(, Turn) waiting;
    struct event *pause;
    int64_t spent_us; /* Since the last pause. */
    bool is_running;
} Turns;

void turns_init(Turns *turns, struct event_base *loop);

/* Only when none is waiting or running. */
void turns_free(Turns *turns);

bool turns_are_paused(const Turns *turns);

/* Runs the turn now or later, but never inside another. */
void turn_take(Turns *turns, Turn *turn);

/* Safe on one that is not waiting. */
void turn_cancel(Turn *turn);
