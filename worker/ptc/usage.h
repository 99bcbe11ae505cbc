/* The rows that describe builtins and special forms. */
#pragma once

#include "worker/ptc/data/term.h"

enum { MANY = UINT8_MAX, CONSTANT = UINT8_MAX - 1 };

/* How a builtin or a special form is called. Checks, hints and `doc` all read this. */
typedef struct {
    char name[26];
    uint8_t min, max;  /* Arguments. `max` may be MANY. Both are CONSTANT for a name that is not called. */
    const char *forms; /* The arguments of each way to call it, between `|`. */
    const char *help;
} Usage;

static inline bool usage_takes(const Usage *usage, size_t count)
{
    return count >= usage->min && (count <= usage->max || usage->max == MANY);
}

static inline bool usage_is(const Usage *usage, Str name)
{
    return name.len && name.len < sizeof usage->name && usage->name[0] == name.ptr[0] &&
           !usage->name[name.len] && memcmp(usage->name, name.ptr, name.len) == 0;
}

/* They stay alive on the evaluator's stack, and a builtin may keep its own work in their slots. */
typedef struct {
    Term *at;
    uint32_t count;
    int variant; /* From the builtin's row, for a function that serves several. */
} Args;

typedef Term BuiltinRun(Lisp *lisp, Args args);

typedef struct Builtin {
    Usage usage;
    BuiltinRun *run;
    int variant;
} Builtin;
