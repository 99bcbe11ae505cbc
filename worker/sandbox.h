/* The confinement of the zygote, and of each worker within it. */
#pragma once

#include "lib/buf.h"

/* Confines the zygote, and returns the filter that its workers stack on top. Fatal on failure. */
Buf sandbox_enter_zygote(unsigned layers);

/* In a fresh fork: keeps `socket` alone, as CONTROL_FD, and stacks `filter`. Exits on failure. */
void sandbox_enter_worker(Str filter, int socket, pid_t zygote);

/* Forks a worker that makes a forbidden call. Fatal unless that kills it. */
void sandbox_prove(Str filter);

/* Lowers the worker's address space limit, which it can never raise again. */
void sandbox_limit_memory(int64_t bytes);
