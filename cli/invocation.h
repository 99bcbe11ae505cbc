/* One use of a subcommand: its checked command line, and memory that lasts until the process ends. */
#pragma once

#include "cli/flags.h"
#include "lib/arena.h"
#include "lib/value.h"

typedef struct {
    const char **values; /* In the order given. A bare switch's is "true". */
    size_t count;
} Given;

typedef struct {
    Heap *heap; /* Its budget ends the process when it is spent, so no allocation from it fails. */
    Arena arena;
    Usage usage;
    const char *operand;
    Given given[FLAG_COUNT];
} Invocation;

typedef struct {
    const char *name;
    const char *operand; /* Its name in the help. */
    const char *summary;
    unsigned groups; /* FlagGroup bits. */
    bool (*run)(const Invocation *invocation);
} Command;

/* Fills in all but the memory. `argv[0]` is the subcommand. Exits with 2 on bad usage. */
void invocation_read(Invocation *invocation, const Command *command, int argc, char **argv);

/* The last value given, or NULL. */
static inline const char *flag_value(const Invocation *invocation, FlagId id)
{
    Given given = invocation->given[id];
    return given.count ? given.values[given.count - 1] : NULL;
}

static inline bool flag_is_on(const Invocation *invocation, FlagId id)
{
    return option_is_true(flag_value(invocation, id));
}
