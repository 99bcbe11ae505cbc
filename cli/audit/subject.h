/* The workflow or trajectory that `ainl audit` and `ainl langgraph` are given. */
#pragma once

#include "cli/line/invocation.h"

typedef struct {
    const char *path;
    bool is_trajectory;
} Subject;

/* From the operand, --source or --trajectory. Exits with 2 unless there is exactly one. */
Subject subject_of(const Invocation *invocation);

/* Its audit, or a failure. */
Value subject_audit(const Invocation *invocation, Subject subject);

/* Tells the user, on stderr, why a report is not ok. */
void subject_explain(Subject subject, Value report);
