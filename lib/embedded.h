/* Files that the build puts inside a program (scripts/embed). A table of them ends with an empty row. */
#pragma once

#include "lib/str.h"

typedef struct {
    const char *path; /* In the source tree. */
    Str contents;
} EmbeddedFile;
