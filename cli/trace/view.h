/* A trajectory for a person: a line for each step. */
#pragma once

#include "lib/value.h"

/* Prints it on stdout, and returns what trajectory_read reports. */
Value trace_view(Heap *heap, int fd, const char *name);
