/* What is kept of a PTC-Lisp run that has components. Workers write it, and the broker decides who may. */
#pragma once

#include "lib/str.h"

typedef enum {
    INSPECTION_OFF,
    INSPECTION_TRACES,
    INSPECTION_PRIVATE,
    INSPECTION_LEVEL_COUNT
} InspectionLevel;

typedef enum {
    COLLECTION_ACTIVITY, /* The public trace. All the others are private. */
    COLLECTION_PRELUDE_SOURCES,
    COLLECTION_GENERATED_SOURCES,
    COLLECTION_TURNS,
    COLLECTION_MODEL_EXCHANGES,
    COLLECTION_CAPABILITY_CALLS,
    COLLECTION_EXECUTION_PRINTS,
    COLLECTION_EXECUTION_ERRORS,
    COLLECTION_RUN_RESULT,
    COLLECTION_COUNT,
} Collection;

enum { INSPECTION_PAGE_MAX = 100, INSPECTION_BATCH_MAX = 256, INSPECTION_ID_MAX_BYTES = 300 };

extern const char *const inspection_level_names[INSPECTION_LEVEL_COUNT];
extern const char *const collection_names[COLLECTION_COUNT];

/* COLLECTION_COUNT if there is none. */
Collection collection_named(Str name);

static inline bool inspection_covers(InspectionLevel level, Collection collection)
{
    return level >= (collection == COLLECTION_ACTIVITY ? INSPECTION_TRACES : INSPECTION_PRIVATE);
}
