/* Signatures as `# signature:` comments use them: in the lenient dialect, and on JSON values. */
#pragma once

#include "lib/arena.h"
#include "lib/error.h"
#include "lib/value.h"

struct Shape;

/* What a result must look like, or NULL with `err` set. `text` must outlive it. */
const struct Shape *shape_read(Arena *arena, Str text, Error *err);

/* A list of sentences, empty if the value fits. */
Value shape_violations(Heap *heap, const struct Shape *shape, Value value);
