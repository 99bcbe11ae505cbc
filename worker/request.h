/* What a worker does with its one request. */
#pragma once

#include "lib/buf.h"
#include "worker/host.h"

/* Reads, compiles and runs as `host->kind` says, then replies. Frees `body` once it has been parsed. */
noreturn void request_serve(Host *host, Buf *body);
