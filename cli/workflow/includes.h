/* Gathering the files that a workflow includes. The service says which it looked for; it opens none itself.
 */
#pragma once

#include "cli/root.h"
#include "lib/value.h"

/* Where a file must lie: beneath the root if there is one, else the workflow's folder or the working one. */
typedef struct {
    const char *workflow_path;
    const Root *root;
} Reach;

/* Makes the request ask about each local candidate before it falls back to a stored or built-in module. */
void includes_begin(Heap *heap, Value body);

/*
 * For each include that `diagnostics` reports missing, adds to the request the candidates that do not exist,
 * up to the first that does, and that one's source if it may be sent. Fails if that cannot be read as text.
 */
MUST_USE bool includes_gather(Heap *heap, Reach reach, Value diagnostics, Value body, Error *err);

/* Grows whenever includes_gather has something new to tell. */
size_t includes_count(Value body);

/* Tells the user of candidates that exist but may not be sent. */
void includes_explain(Reach reach, Value diagnostics);
