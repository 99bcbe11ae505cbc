/* Joins up what a reader has made: labels, guards, builtins, effects and the entry. */
#pragma once

#include "worker/ainl/program.h"

void link_program(Program *program);

/* annotations.c. After link_program. */
void link_annotations(Program *program);
