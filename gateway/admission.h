/* Which run gets the next worker. Tenants take turns, and each waits in a bounded queue of its own. */
#pragma once

#include "gateway/run.h"

void admission_init(Gateway *gateway);

/* Starts the run, queues it, or refuses it. */
void admission_submit(Run *run);

/* Takes a waiting run out of its queue. */
void admission_withdraw(Run *run);

/* The run is no longer computing at full priority: it has answered, is calling out, or is being watched. */
void admission_settle(Run *run);

/* The run's worker is gone. */
void admission_release(Run *run);

/* Starts whatever can start, and has the pool refilled. */
void admission_dispatch(Gateway *gateway);

bool admission_has_demand(const Gateway *gateway);

bool admission_is_contended(const Gateway *gateway); /* More than one tenant is active. */
bool admission_is_full(const Gateway *gateway);

/* After the settings or the state of memory have changed. */
void admission_reconsider(Gateway *gateway);
