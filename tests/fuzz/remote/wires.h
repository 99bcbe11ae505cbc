/*
 * The network and the clock, as the broker and libcurl find them in this target. Each connection is a socket
 * pair whose far end we hold, so nothing is ever dialled or looked up.
 */
#pragma once

#include "lib/str.h"

typedef struct {
    int near_fd, far_fd; /* The far end is -1 once it has hung up. */
    int port;            /* That libcurl asked for. */
} Wire;

enum { WIRES_MAX = 64 };

typedef struct {
    Wire all[WIRES_MAX];
    size_t count;
} Wires;

extern Wires wires;

void wires_hang_up(void);
void wires_pass_time(int64_t ms);
