/* What a compiled program would send out, worked out without running it. docs/audit.md has the shapes. */
#pragma once

#include "worker/ainl/program.h"

/*
 * Writes `annotations`, `calls`, `flows`, `approximate` and `truncated`. `inputs` is the frame that a run
 * would start with, or null; only its names are used.
 */
void emit_audit(Buf *out, Program *program, Value inputs);
