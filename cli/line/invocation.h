/* One use of a subcommand: its checked command line, and memory that lasts until the process ends. */
#pragma once

#include "cli/line/flags.h"
#include "lib/arena.h"
#include "lib/value.h"

enum { OPERANDS_MAX = 2 };

typedef struct {
    const char **values; /* In the order given. A bare switch's is "true". */
    size_t count;
} Given;

typedef struct {
    Heap *heap; /* Its budget ends the process when it is spent, so no allocation from it fails. */
    Arena arena;
    Usage usage;
    const char *operands[OPERANDS_MAX]; /* NULL for an optional one that was left out. */
    const char *server;                 /* NULL for a private supervisor. */
    Given given[FLAG_COUNT];
} Invocation;

/* `run`, `validate` and the others that AINL has keep to the first three. */
typedef enum {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_UNFINISHED,
    STATUS_NOT_FOUND,
    STATUS_REFUSED,
    STATUS_UNAVAILABLE,
} ExitStatus;

/* A table of them ends with an empty row. A row has either `run` or `subcommands`. */
typedef struct Command {
    const char *name;
    const char *operands; /* Their names in the help. One in brackets is optional. */
    const char *summary;
    ExitStatus (*run)(const Invocation *invocation); /* Prints its own result or failure. */
    unsigned groups; /* FlagGroup bits. With FLAGS_SERVER but not FLAGS_LOCAL, it needs a running service. */
    FlagId own_flags[6];
    const struct Command *subcommands;
} Command;

/*
 * Finds the subcommand of `root` that the command line names, and fills in all of `invocation` but the
 * memory. Exits with 2 on bad usage.
 */
const Command *invocation_read(Invocation *invocation, const Command *root, int argc, char **argv);

static inline ExitStatus status_of(bool ok)
{
    return ok ? STATUS_OK : STATUS_FAILED;
}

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

/* For a flag whose values have been checked to be whole numbers. */
static inline int64_t flag_count(const Invocation *invocation, FlagId id, int64_t if_absent)
{
    int64_t count = 0;
    return str_to_int(str_from(flag_value(invocation, id)), &count) ? count : if_absent;
}

/* The names in all of a flag's comma lists, as a list. */
Value flag_items(const Invocation *invocation, FlagId id);

/* These set a member of `map` to the flag's number, or to all its values. They do nothing if it is absent. */
void flag_put_count(const Invocation *invocation, FlagId id, Value map, const char *key);
void flag_put_list(const Invocation *invocation, FlagId id, Value map, const char *key);

/* The same, for a flag whose value is a JSON object or @FILE. */
MUST_USE bool flag_put_object(const Invocation *invocation, FlagId id, Value map, const char *key,
                              Error *err);
