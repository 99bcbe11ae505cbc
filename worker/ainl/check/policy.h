/* A program against a grant. This gives early, whole answers; the broker still decides each call. */
#pragma once

#include "worker/ainl/program.h"

typedef void ViolationHandler(const Step *step, const Violation *violation, void *state);

/* Reports each forbidden thing that any step would do, reachable or not. */
void policy_find_violations(const Program *program, const Grant *grant, ViolationHandler *report,
                            void *state);

/* Gives each call that the grant would not admit its refusal, so that the engine need not ask again. */
void policy_gate_calls(Program *program, const Grant *grant);

/* Warns of both kinds of finding, of adapters that are not set up, and of literal URLs that are not listed.
 */
void policy_warn(Program *program, const Host *host);
