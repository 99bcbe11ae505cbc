/* Manifests of PTC-Lisp components: their shape and their graph. Nothing here reads a component's source. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

enum {
    COMPONENTS_MAX = 128, /* These three are for one environment. */
    DEPENDENCIES_MAX = 512,
    ENVIRONMENT_MAX_BYTES = 2 * 1000 * 1000,
    MISSIONS_MAX = 32,
    MANIFEST_MAX_BYTES = 8 * 1000 * 1000, /* Of all its environments' source. */
    CANDIDATE_MAX_BYTES = 1024 * 1024,
};

#define ERR_MANIFEST "invalid_manifest"

typedef enum {
    MANIFEST_RESULT_BYTES,
    MANIFEST_PROGRAM_BYTES,
    MANIFEST_EVALUATIONS,
    MANIFEST_EVALUATION_MS,
    MANIFEST_LIMIT_COUNT,
} ManifestLimit;

/* One entry of an environment's `components`. */
typedef struct {
    Str id;
    Value entry;
    bool depends_on[COMPONENTS_MAX]; /* By position in the roster. */
} Member;

/* In frozen order: each is the smallest id whose dependencies come before it. */
typedef struct {
    size_t count;
    Member at[COMPONENTS_MAX];
} Roster;

/* All of these fail with ERR_MANIFEST. */

/* `text_key` is "path" for a manifest in a file, and "source" for one in a request. */
MUST_USE bool manifest_check(Value manifest, const char *text_key, Error *err);

/* Fails on a repeated id, a missing dependency or a cycle. */
MUST_USE bool manifest_order(Value environment, Roster *roster, Error *err);

/* Of a checked manifest. The workflow's name is empty. Null if there is no such mission. */
Value manifest_environment(Value manifest, Str mission);
int64_t manifest_limit(Value manifest, ManifestLimit limit);
const char *manifest_limit_name(ManifestLimit limit);
