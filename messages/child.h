/* What each of the supervisor's children does first and last. */
#pragma once

#include "lib/buf.h"
#include "messages/channel.h"

/*
 * Names the process, makes it undumpable and ties its life to the supervisor's; then waits for the settings,
 * which go in `settings` as JSON text. Returns the layers of confinement to apply. Answers --help and
 * --version.
 */
unsigned child_begin(int argc, char **argv, Buf *settings);

/* Tells the supervisor that this child is confined and can serve. */
void child_ready(void);

/* The same, and then listens to the supervisor. The child exits when that socket closes. */
Channel *child_serve(struct event_base *loop, const Handler *handlers, void *owner);

/* The handler for MSG_PING. A child that leaves it unanswered is killed. */
bool child_on_ping(void *owner, Message *message);
