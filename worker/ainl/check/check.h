/* The checks on a linked program. Each adds to its diagnostics. */
#pragma once

#include "worker/ainl/program.h"

/* structure.c: the strict rules on labels, steps, verbs and declared names. */
void check_structure(Program *program);

/* structure.c: labels of the main source that no endpoint, or else the entry, leads to. */
void check_reachability(Program *program);

/* definitions.c: names that are read where nothing has set them. `inputs` is the frame, if known. */
void check_definitions(Program *program, Value inputs);

/* slips.c: what is legal, but seldom what its author meant. */
void check_slips(Program *program, Value inputs);
