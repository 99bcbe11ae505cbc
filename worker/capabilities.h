/* GET /capabilities. A worker answers it, because only a worker has the table of core verbs. */
#pragma once

#include "worker/host.h"

/* Lists what `host->grant` admits, and nothing else. */
noreturn void capabilities_serve(Host *host);
