/* The memory, clock and exit of a simulated worker process. */
#pragma once

#include "lib/base.h"

/* Runs `life` until it calls _exit(0), then frees all that it left. It may hold `max_bytes` at once. */
void machine_run(void (*life)(void), size_t max_bytes);
