/* The fixed limits of a source. docs/language.md lists them. */
#pragma once

#include "lib/base.h"

#define SOURCE_MAX_BYTES (4 * MIB)    /* The main source, and each module. */
#define EXPANSION_MAX_BYTES (8 * MIB) /* All of them together, each module as often as it is included. */
enum {
    MODULES_MAX = 1000, /* In a request, and inclusions in a program. */
    INCLUDE_DEPTH_MAX = 32,
    NESTING_MAX = 200, /* Of brackets, and of compact `if`s. */
    STORED_LOOKUPS_MAX = 1000,
};
