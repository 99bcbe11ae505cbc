/* The compiler's answer, in the shape that AINL's MCP clients read. */
#pragma once

#include "lib/value.h"

/* Sets `errors`, `warnings`, `diagnostics` and `primary_diagnostic` in `reply`, from the given diagnostics.
 */
void verdict_add(Heap *heap, Value reply, Value diagnostics);
