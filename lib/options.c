/* Command-line parsing over getopt_long, for the supervisor and the `ainl` command. */
#include "lib/options.h"

#include "lib/str.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_ROW = 256 }; /* Above every short option. */

bool option_is_true(const char *value)
{
    Str word = str_trim(str_from(value));
    return str_is(word, "1") || str_is_nocase(word, "true") || str_is_nocase(word, "yes") ||
           str_is_nocase(word, "on");
}

static bool is_false(const char *value)
{
    Str word = str_from(value);
    return str_is(word, "0") || str_is_nocase(word, "false") || str_is_nocase(word, "no") ||
           str_is_nocase(word, "off");
}

void options_refuse(const Usage *usage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nUsage: %s\nSee --help for the options.\n", usage->usage);
    exit(2);
}

static void print_option(Option option)
{
    int width = printf("  --%s %s", option.name, option.argument ? option.argument : "");
    printf("%*s%s\n", width < 34 ? 34 - width : 1, "", option.help);
}

static noreturn void print_help(const Usage *usage)
{
    printf("Usage: %s\n\n%s\n\n", usage->usage, usage->summary);
    for (size_t i = 0; i < usage->option_count; i++)
        print_option(usage->options[i]);
    print_option((Option){"help", NULL, "print this text"});
    print_option((Option){"version", NULL, "print the version"});
    exit(0);
}

static struct option *getopt_table(const Usage *usage)
{
    struct option *table = must(calloc(usage->option_count + 3, sizeof *table));
    table[0] = (struct option){.name = "help", .val = 'h'};
    table[1] = (struct option){.name = "version", .val = 'V'};
    for (size_t i = 0; i < usage->option_count; i++) {
        int takes = usage->options[i].argument ? required_argument : optional_argument;
        table[i + 2] =
            (struct option){.name = usage->options[i].name, .has_arg = takes, .val = FIRST_ROW + (int)i};
    }
    return table;
}

int options_parse(const Usage *usage, int argc, char **argv, OptionHandler *handle, void *context)
{
    AUTO_FREE struct option *table = getopt_table(usage);
    optind = 0; /* Starts getopt afresh, for a subcommand. */
    for (int found; (found = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (found == 'h')
            print_help(usage);
        if (found == 'V') {
            printf("%s %s (AINL runtime %s)\n", program_invocation_short_name, PRODUCT_VERSION,
                   RUNTIME_VERSION);
            exit(0);
        }
        if (found < FIRST_ROW)
            options_refuse(usage, found == ':' ? "%s needs a value" : "unknown option %s", argv[optind - 1]);
        const Option *option = &usage->options[found - FIRST_ROW];
        if (!option->argument && optarg && !option_is_true(optarg) && !is_false(optarg))
            options_refuse(usage, "--%s takes true or false, not '%s'", option->name, optarg);
        handle(context, (size_t)(found - FIRST_ROW), optarg);
    }
    return optind;
}
