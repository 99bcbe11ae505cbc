/* Reading a subcommand's command line, and refusing flags that contradict each other. */
#include "cli/line/invocation.h"

#include "lib/buf.h"
#include "lib/files.h"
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

static bool takes(const Command *command, FlagId id)
{
    bool listed = false;
    for (size_t i = 0; i < COUNT_OF(command->own_flags); i++)
        listed |= command->own_flags[i] == id;
    return listed || flags[id].group & command->groups;
}

static const char *usage_line(Invocation *invocation, Str words, const char *operands)
{
    AUTO_FREE char *line =
        text_format("%.*s %s%s[OPTION]...", STR_ARG(words), operands, *operands ? " " : "");
    return arena_copy(&invocation->arena, str_from(line)).ptr;
}

static void describe_usage(Reader *reader, const Command *command, Str words, size_t values_max)
{
    Invocation *invocation = reader->invocation;
    Option *options = arena_alloc(&invocation->arena, FLAG_COUNT, sizeof *options);
    size_t count = 0;
    for (FlagId id = FLAG_NONE + 1; id < FLAG_COUNT; id++) {
        if (!takes(command, id))
            continue;
        invocation->given[id].values = arena_alloc(&invocation->arena, values_max, sizeof(char *));
        reader->ids[count] = id;
        options[count++] = flags[id].option;
    }
    invocation->usage =
        (Usage){usage_line(invocation, words, command->operands), command->summary, options, count};
}

static void refuse_conflicts(const Invocation *invocation)
{
    static const struct {
        FlagId first, second;
        const char *advice;
    } conflicts[] = {
        {FLAG_RECORD_ADAPTERS, FLAG_REPLAY_ADAPTERS, "record one run, then replay it in another"},
        {FLAG_MEMORY_DB, FLAG_STATE_DIR, "they name the same folder"},
        {FLAG_ALL, FLAG_LIMIT, "choose one"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (flag_value(invocation, conflicts[i].first) && flag_value(invocation, conflicts[i].second))
            options_refuse(&invocation->usage, "--%s cannot be used with --%s; %s",
                           flags[conflicts[i].first].option.name, flags[conflicts[i].second].option.name,
                           conflicts[i].advice);
}

static bool is_for_operator(FlagId id)
{
    return flags[id].group & (FLAGS_LOCAL | FLAGS_LOCAL_ADAPTERS);
}

static void refuse_operator_flags(const Invocation *invocation)
{
    static const char reason[] = "cannot be used with --server: only the service's operator can set it";
    for (FlagId id = 0; id < FLAG_COUNT; id++)
        if (is_for_operator(id) && flag_value(invocation, id))
            options_refuse(&invocation->usage, "--%s %s", flags[id].option.name, reason);
    Given enabled = invocation->given[FLAG_ENABLE_ADAPTER];
    for (size_t i = 0; i < enabled.count; i++)
        if (catalog_find(str_from(enabled.values[i]))->opt_in)
            options_refuse(&invocation->usage, "--enable-adapter %s %s", enabled.values[i], reason);
}

/* AINL_SERVER never turns a private run into a remote one: that would send the user's files away unasked. */
static void choose_server(Invocation *invocation, const Command *command)
{
    const char *usual = str_from(getenv("AINL_SERVER")).len ? getenv("AINL_SERVER") : DEFAULT_SERVER;
    invocation->server = flag_value(invocation, FLAG_SERVER);
    if (!invocation->server && (command->groups & (FLAGS_SERVER | FLAGS_LOCAL)) == FLAGS_SERVER)
        invocation->server = usual;
    if (invocation->server)
        refuse_operator_flags(invocation);
    else if (flag_value(invocation, FLAG_TOKEN_FILE))
        options_refuse(&invocation->usage, "--token-file is only for use with --server");
}

static void read_variables(Invocation *invocation, const Command *command)
{
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        const char *value = flags[id].variable ? getenv(flags[id].variable) : NULL;
        Given *given = &invocation->given[id];
        if (str_from(value).len && takes(command, id) && given->count == 0 &&
            !(invocation->server && is_for_operator(id)))
            given->values[given->count++] = value;
    }
}

static void read_operands(Invocation *invocation, const Command *command, char **operands)
{
    Str names = str_from(command->operands);
    for (size_t i = 0; names.len; i++) {
        Str name = str_cut(&names, ' ');
        if (*operands ? **operands == '\0' : !str_starts(name, "["))
            options_refuse(&invocation->usage, "%s needs %s %.*s", command->name,
                           str_is(name, "ID") ? "an" : "a", STR_ARG(name));
        invocation->operands[i] = *operands ? *operands++ : NULL;
    }
    if (*operands)
        options_refuse(&invocation->usage, "unexpected argument '%s'", *operands);
}

/* Spells out our one short option, and names the adapter behind a flag of AINL's that we lack. */
static void screen_words(const Invocation *invocation, const Command *command, char **words)
{
    static char eval[] = "--eval";
    Error err;
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, "-e") == 0 && takes(command, FLAG_EVAL))
            *words = eval;
        if (command->groups & FLAGS_ADAPTERS && !flag_check_provided(str_from(*words), &err))
            options_refuse(&invocation->usage, "%.*s: %s", (int)strcspn(*words, "="), *words, err.message);
    }
}

/* Where a command belongs, any other word can only be --help, --version or a mistake. */
static const Command *find_subcommand(Invocation *invocation, const Command *parent, Str words, char **argv)
{
    for (const Command *command = parent->subcommands; command->name; command++)
        if (str_is(str_from(argv[1]), command->name))
            return command;
    AUTO_BUF Buf summary = {.budget = invocation->arena.budget};
    buf_printf(&summary, "%s\n`%.*s COMMAND --help` lists a command's options.\n", parent->summary,
               STR_ARG(words));
    for (const Command *command = parent->subcommands; command->name; command++)
        buf_printf(&summary, "\n  %-16s%s", command->name, command->summary);
    Usage usage = {.usage = usage_line(invocation, words, "COMMAND"),
                   .summary = arena_copy(&invocation->arena, buf_str(&summary)).ptr};
    if (!argv[1])
        options_refuse(&usage, "name a command");
    options_parse(&usage, 2, argv, NULL, NULL);
    options_refuse(&usage, "unknown command '%s'", argv[1]);
}

const Command *invocation_read(Invocation *invocation, const Command *root, int argc, char **argv)
{
    const Command *command = root;
    AUTO_BUF Buf words = {.budget = invocation->arena.budget};
    buf_add_c(&words, root->name);
    for (; command->subcommands; argc--, argv++) {
        command = find_subcommand(invocation, command, buf_str(&words), argv);
        buf_printf(&words, " %s", command->name);
    }
    Reader reader = {.invocation = invocation};
    describe_usage(&reader, command, buf_str(&words), (size_t)argc);
    screen_words(invocation, command, argv + 1);
    read_operands(invocation, command,
                  argv + options_parse(&invocation->usage, argc, argv, on_option, &reader));
    refuse_conflicts(invocation);
    choose_server(invocation, command);
    read_variables(invocation, command);
    return command;
}
