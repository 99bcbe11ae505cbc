/* Which run gets the next worker. Tenants take turns, and each waits in a bounded queue of its own. */
#pragma once

#include "gateway/run.h"

/* Starts the run, queues it, or refuses it. */
void admission_submit(Run *run);

/* Starts whatever can start. The pool calls this when it has a new worker. */
void admission_dispatch(Gateway *gateway);

/* A run's worker is gone. */
void admission_release(Gateway *gateway, Account *account);

/* A run has waited too long. */
void admission_give_up(Run *run);
