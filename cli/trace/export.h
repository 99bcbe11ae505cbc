/* A trajectory as the JSON lines that PTC's tools read. */
#pragma once

#include "lib/value.h"

typedef struct {
    int fd;
    const char *name;
} NamedFile;

/*
 * Replaces what `dest` holds, unless it is `source`. Returns `{ok, source, dest, count}`, with what
 * trajectory_read says of a failure. Both descriptors stay the caller's.
 */
Value trace_export(Heap *heap, NamedFile source, NamedFile dest);
