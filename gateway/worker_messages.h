/* All that a worker may say to the gateway, and when. */
#pragma once

#include "gateway/run.h"

/* It may narrow its grant first, then ask for modules, then for the broker, and must end with a result. */
enum {
    WORKER_FRESH = 1 << 0,
    WORKER_COMPILING = 1 << 1,
    WORKER_AWAITS_MODULE = 1 << 2,
    WORKER_CALLING = 1 << 3
};

/* Their owner is a Worker. */
extern const Handler worker_handlers[MSG_COUNT];
