/*
 * What ptc_runner and llm_query share: a request goes to the operator's URL or command, and the reply reaches
 * the workflow in an envelope. A runner that fails gives `ok: false`; only a mistake or a denial raises.
 */
#pragma once

#include "adapters/call.h"

bool runner_is_mock(const Call *call);

/* Whether the operator has set a URL or a command. */
bool runner_is_outside(const Call *call);

/* Adds the run's public variables to `request` as `context`, and writes it. On failure it has ended the call.
 */
MUST_USE bool runner_encode(Call *call, Value request, Buf *out);

/* Each of the rest ends the call. */

void runner_send(Call *call, Str request);
void runner_check_health(Call *call);

/* `reply` is what a runner sent. It can turn `ok` false by saying so, but never true. */
void runner_answer(Call *call, bool ok, int status_code, Str reply);

/* There was no usable reply. `errors` is a command's stderr, or has a NULL `ptr`. */
void runner_fail(Call *call, int status_code, const char *problem, Str errors);

/* `metrics` is the reply of a metrics endpoint, or empty. */
void runner_answer_health(Call *call, bool ok, int status_code, Str metrics);
