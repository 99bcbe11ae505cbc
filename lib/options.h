/* Command lines, from a table that also makes the --help text. */
#pragma once

#include "lib/error.h"

typedef struct {
    const char *name;     /* Without the dashes. */
    const char *argument; /* Its name in the help, such as "FILE"; NULL for a switch. */
    const char *help;
} Option;

typedef struct {
    const char *usage; /* Such as "ainl run FILE [OPTION]..." */
    const char *summary;
    const Option *options;
    size_t option_count;
} Usage;

/* Called for each option in turn with its row's index. `value` is NULL for a bare switch. */
typedef void OptionHandler(void *context, size_t index, const char *value);

/*
 * Reads argv, answering --help and --version itself, and exiting with 2 on bad usage. A switch may be given
 * `=true` or `=false`. Returns the index of the first operand; operands are moved behind the options.
 */
int options_parse(const Usage *usage, int argc, char **argv, OptionHandler *handle, void *context);

/* Prints the problem and the usage line, and exits with 2. */
PRINTF_LIKE(2, 3) noreturn void options_refuse(const Usage *usage, const char *format, ...);

/* Whether a switch's value or an environment variable says yes: 1, true, yes or on, in any case. */
bool option_is_true(const char *value);
