/* The files that a run can leave: its trace, trajectory and recording. */
#pragma once

#include "cli/line/invocation.h"

#include <stdio.h>

typedef enum { ARTIFACT_TRACE, ARTIFACT_TRAJECTORY, ARTIFACT_RECORDING, ARTIFACT_COUNT } ArtifactId;

typedef struct {
    char *paths[ARTIFACT_COUNT]; /* NULL for those that are not wanted. */
    FILE *files[ARTIFACT_COUNT];
} Artifacts;

/*
 * Opens those that the flags name, and asks for them in `request`. Nothing in them is lost yet. `trajectory`
 * is where that goes if no flag says, or NULL.
 */
MUST_USE bool artifacts_open(Artifacts *artifacts, const Invocation *invocation, const char *trajectory,
                             Value request, Error *err);

/* Writes each that `reply` has. Tells the user of any that cannot be written. */
MUST_USE bool artifacts_write(const Artifacts *artifacts, Value reply);

void artifacts_close(Artifacts *artifacts);
