/* Reading a subcommand's command line, and refusing flags that contradict each other. */
#include "cli/invocation.h"

#include "lib/buf.h"
#include "policy/catalog.h"

typedef struct {
    Invocation *invocation;
    FlagId ids[FLAG_COUNT]; /* Of the rows in the subcommand's own table. */
} Reader;

static void on_option(void *context, size_t index, const char *value)
{
    const Reader *reader = context;
    const Flag *flag = &flags[reader->ids[index]];
    Error err;
    if (flag->check && !flag->check(&flag->option, str_from(value), &err))
        options_refuse(&reader->invocation->usage, "--%s: %s", flag->option.name, err.message);
    Given *given = &reader->invocation->given[reader->ids[index]];
    given->values[given->count++] = value ? value : "true";
}

static void describe_usage(Reader *reader, const Command *command, size_t values_max)
{
    Invocation *invocation = reader->invocation;
    Option *options = arena_alloc(&invocation->arena, FLAG_COUNT, sizeof *options);
    size_t count = 0;
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        if (!(flags[id].group & command->groups))
            continue;
        invocation->given[id].values = arena_alloc(&invocation->arena, values_max, sizeof(char *));
        reader->ids[count] = id;
        options[count++] = flags[id].option;
    }
    AUTO_BUF Buf line = {.budget = invocation->arena.budget};
    buf_printf(&line, "ainl %s %s [OPTION]...", command->name, command->operand);
    invocation->usage =
        (Usage){arena_copy(&invocation->arena, buf_str(&line)).ptr, command->summary, options, count};
}

static void refuse_conflicts(const Invocation *invocation)
{
    static const struct {
        FlagId first, second;
        const char *advice;
    } conflicts[] = {
        {FLAG_RECORD_ADAPTERS, FLAG_REPLAY_ADAPTERS, "record one run, then replay it in another"},
        {FLAG_ENV, FLAG_CONFIG, "put the variables under \"env\" in the configuration"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (flag_value(invocation, conflicts[i].first) && flag_value(invocation, conflicts[i].second))
            options_refuse(&invocation->usage, "--%s cannot be used with --%s; %s",
                           flags[conflicts[i].first].option.name, flags[conflicts[i].second].option.name,
                           conflicts[i].advice);
}

static void refuse_operator_flags(const Invocation *invocation)
{
    static const char reason[] = "cannot be used with --server: only the service's operator can set it";
    for (FlagId id = 0; id < FLAG_COUNT; id++)
        if (flags[id].group == FLAGS_LOCAL && flag_value(invocation, id))
            options_refuse(&invocation->usage, "--%s %s", flags[id].option.name, reason);
    Given enabled = invocation->given[FLAG_ENABLE_ADAPTER];
    for (size_t i = 0; i < enabled.count; i++)
        if (catalog_find(str_from(enabled.values[i]))->opt_in)
            options_refuse(&invocation->usage, "--enable-adapter %s %s", enabled.values[i], reason);
}

void invocation_read(Invocation *invocation, const Command *command, int argc, char **argv)
{
    Reader reader = {.invocation = invocation};
    const Usage *usage = &invocation->usage;
    describe_usage(&reader, command, (size_t)argc);
    Error err;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (!flag_check_provided(str_from(argv[i]), &err))
            options_refuse(usage, "%.*s: %s", (int)strcspn(argv[i], "="), argv[i], err.message);

    int operand = options_parse(usage, argc, argv, on_option, &reader);
    if (operand == argc)
        options_refuse(usage, "%s needs a %s", command->name, command->operand);
    if (operand + 1 < argc)
        options_refuse(usage, "unexpected argument '%s'", argv[operand + 1]);
    invocation->operand = argv[operand];

    refuse_conflicts(invocation);
    if (flag_value(invocation, FLAG_SERVER))
        refuse_operator_flags(invocation);
    else if (flag_value(invocation, FLAG_TOKEN_FILE))
        options_refuse(usage, "--token-file is only for use with --server");
}
