/* The private ainl-supervisor that serves one command. There is one at a time, and it never outlives us. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

typedef struct {
    Value arguments; /* A list of strings. */
    Value documents; /* Option to JSON text. Each reaches the supervisor as `OPTION /dev/fd/N`, in memory. */
    Value variables; /* Name to text, set in its environment. */
} Launch;

/*
 * Returns a descriptor whose /proc/self/fd path is the only way to connect to it, or -1. Does not wait: a
 * connection made at once is served when the supervisor is ready, and reset if it fails to start.
 */
MUST_USE int local_process_start(Launch launch, Error *err);

/* Copies to our stderr what it has written to its own. */
void local_process_relay_log(void);

/* The same, after it has failed to answer. If it has said why, that becomes the message of `err` instead. */
void local_process_explain(Error *err);

/* Stops and reaps it, if it was started. */
void local_process_stop(void);

/* For a forked child, whose end must not stop it. */
void local_process_disown(void);

/* $TMPDIR, else /tmp. */
const char *local_temporary_folder(void);
