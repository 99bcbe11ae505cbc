/* The names of inspection's levels and collections. */
#include "policy/inspection.h"

#include "policy/names.h"

const char *const inspection_level_names[INSPECTION_LEVEL_COUNT] = {"off", "traces", "private"};

const char *const collection_names[COLLECTION_COUNT] = {
    [COLLECTION_ACTIVITY] = "activity",
    [COLLECTION_PRELUDE_SOURCES] = "prelude_sources",
    [COLLECTION_GENERATED_SOURCES] = "generated_sources",
    [COLLECTION_TURNS] = "turns",
    [COLLECTION_MODEL_EXCHANGES] = "model_exchanges",
    [COLLECTION_CAPABILITY_CALLS] = "capability_calls",
    [COLLECTION_EXECUTION_PRINTS] = "execution_prints",
    [COLLECTION_EXECUTION_ERRORS] = "execution_errors",
    [COLLECTION_RUN_RESULT] = "run_result",
};

Collection collection_named(Str name)
{
    return (Collection)names_index(collection_names, COLLECTION_COUNT, name);
}
