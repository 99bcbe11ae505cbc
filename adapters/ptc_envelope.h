/* The envelope in which ptc_runner's answers reach a workflow, whichever kind of runner gave them. */
#pragma once

#include "adapters/call.h"

/* Each of these ends the call. */

/* `reply` is what the runner sent. It can turn `ok` false by saying so, but never true. */
void ptc_envelope_reply(Call *call, bool ok, int status_code, Str reply);

/* The runner gave no usable reply. `errors` is a command's stderr, or has a NULL `ptr`. */
void ptc_envelope_failure(Call *call, int status_code, const char *problem, Str errors);

/* `metrics` is the reply of the metrics endpoint, or empty. */
void ptc_envelope_health(Call *call, bool ok, int status_code, Str metrics);
