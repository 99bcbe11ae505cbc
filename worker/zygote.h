/* The supervisor's fork server. It is confined once, and never sees a tenant's data or a secret. */
#pragma once

#include <stdnoreturn.h>

/* What a fork runs once it is fully confined. Its one descriptor, CONTROL_FD, leads to the gateway. */
typedef void WorkerMain(void);

noreturn void zygote_main(int argc, char **argv, WorkerMain *worker_main);
