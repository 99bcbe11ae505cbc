/*
 * Audits of source and of trajectories. Both give the reply of POST /audit, with `mode`, `source`, `passed`,
 * and AINL's `count` and `findings`.
 */
#pragma once

#include "cli/service/service.h"

/* `request` is from workflow_load. It is left holding the files that it includes. */
Value audit_source(const Service *service, Value request);

/* The descriptor stays the caller's. */
Value audit_trajectory(Heap *heap, int fd, const char *name);

/* Adds to a reply what both kinds have. `request` is null for a trajectory. */
void audit_conclude(Heap *heap, Value report, Str name, Value request);

/* The diagnostics that say a signature comment is malformed. */
Value audit_bad_signatures(Heap *heap, Value report);
