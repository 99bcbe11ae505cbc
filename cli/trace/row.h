/* One row of a trajectory, ours or AINL 1.8.1's. Its step is already compiled: an op and named fields. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

typedef struct {
    Str file; /* Empty for the workflow itself, and throughout AINL 1.8.1's trajectories. */
    size_t line;
} Site;

typedef struct {
    const char *name;
    const char *layout;      /* The step's fields, in source order. `>` marks one that follows an arrow. */
    const char *destination; /* The field that names the variable which is set, or NULL. */
    const char *adapter, *verb;
    bool enters_label; /* Its row follows that label's rows, and its output is that label's result. */
} OpShape;

typedef struct {
    Value fields, inputs, step;
    const OpShape *op;
    Site site;
    bool failed;
    Str destination;   /* Empty if it sets no variable. */
    Str function;      /* Of an X step or a call of `core`, without that prefix. */
    Str adapter, verb; /* Empty unless it calls another adapter. */
} Row;

/* An operand as plain text, and as its author wrote it if that differs. Only our rows have the latter. */
typedef struct {
    Value plain, written;
} Argument;

/* The error never quotes the line, which may hold a private value. */
MUST_USE bool row_parse(Heap *heap, Str line, Row *row, Error *err);

Site site_of(Value step);

static inline bool row_is(const Row *row, const char *op)
{
    return strcmp(row->op->name, op) == 0;
}

/* Those of an X or R step. Beyond the last, both parts are null. */
size_t row_argument_count(const Row *row);
Argument row_argument(const Row *row, size_t index);

/* Whether a field of the step is an operand; and whether it is one, or AINL 1.8.1's second copy of one. */
bool row_is_operand(const Row *row, Str key);
bool row_shows_operand(const Row *row, Str key);
