/* Gathering the files that a workflow includes. The service says which it looked for; it opens none itself.
 */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

/*
 * For each include that `diagnostics` reports missing, adds to `modules` the first candidate that exists and
 * may be sent, and any namesakes that would take precedence elsewhere. Fails if that file cannot be read as
 * text.
 */
MUST_USE bool includes_gather(Heap *heap, const char *workflow_path, Value diagnostics, Value modules,
                              Error *err);

/* Tells the user of candidates that exist but may not be sent. */
void includes_explain(const char *workflow_path, Value diagnostics);
