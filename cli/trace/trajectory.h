/* Reading a trajectory of any length, a row at a time, with its private values masked. */
#pragma once

#include "cli/trace/follow.h"

#define ERR_DAMAGED "damaged_trajectory"

/* `follower` is as it was before the step. Nothing that these point to outlasts the call. */
typedef void RowVisitor(void *context, const Row *row, const Intake *intake, const Follower *follower);

typedef struct {
    int fd;
    const char *name;
    bool keeps_values; /* For Variable.value. */
    RowVisitor *visit;
    void *context;
} TrajectoryReader;

/*
 * Visits each row in the file's order, and sets `ok` and `count` in `report`. Damaged lines are passed over;
 * then `ok` is false, and there are also `error`, `error_kind`, `damaged_count` and `damaged: [{line,
 * error}]`.
 */
void trajectory_read(Heap *heap, TrajectoryReader reader, Value report);

/* Tells the user, on stderr, why `report` is not ok. */
void trajectory_explain(const char *name, Value report);
