/* What each of the supervisor's children does first and last. */
#pragma once

#include "lib/buf.h"

/*
 * Names the process, makes it undumpable and ties its life to the supervisor's; then waits for the settings,
 * which go in `settings` as JSON text. Returns the layers of confinement to apply. Answers --help and
 * --version.
 */
unsigned child_begin(int argc, char **argv, Buf *settings);

/* Tells the supervisor that this child is confined and can serve. */
void child_ready(void);

/* A Peer's `on_closed` for the socket to the supervisor: exits. */
void child_on_orphaned(void *owner, bool misbehaved);
