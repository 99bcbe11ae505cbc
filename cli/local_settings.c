/* The private supervisor's settings. The user is its operator, so these flags grant; the workflow chooses
 * none. */
#include "cli/local_settings.h"

#include "cli/fields.h"
#include "cli/narrowing.h"
#include "lib/files.h"
#include "lib/json.h"
#include "policy/hosts.h"

typedef struct {
    const Invocation *invocation;
    Heap *heap;
    Launch launch;
} Planner;

static void add_option(Planner *planner, const char *name, const char *value)
{
    AUTO_FREE char *word = text_format("--%s=%s", name, value);
    planner->launch.arguments =
        list_append(planner->heap, planner->launch.arguments, value_string(planner->heap, str_from(word)));
}

/* For a flag that the supervisor spells as we do. */
static void pass_on(Planner *planner, FlagId id)
{
    Given given = planner->invocation->given[id];
    for (size_t i = 0; i < given.count; i++)
        add_option(planner, flags[id].option.name, given.values[i]);
}

static void add_document(Planner *planner, const char *option, const char *key, Value contents)
{
    Value document = value_map(planner->heap, 1);
    map_set_c(planner->heap, document, key, contents);
    AUTO_BUF Buf text = {.budget = planner->heap->budget};
    Error err;
    if (!json_write(&text, document, JSON_COMPACT, &err))
        fatal("%s", err.message);
    map_set_c(planner->heap, planner->launch.documents, option, value_string(planner->heap, buf_str(&text)));
}

/* AINL's command line matches hosts whatever the port. */
static void add_host(Planner *planner, const char *entry)
{
    Str port;
    host_split_port(str_from(entry), &port);
    bool bare_ipv6 = entry[0] != '[' && strchr(entry, ':');
    AUTO_FREE char *any_port = text_format(bare_ipv6 ? "[%s]:*" : "%s:*", entry);
    add_option(planner, flags[FLAG_HTTP_ALLOW_HOST].option.name, port.len ? entry : any_port);
}

static Value variables_for_workflow(Heap *heap, Given given)
{
    Value variables = value_map(heap, given.count);
    for (size_t i = 0; i < given.count; i++) {
        Str value = str_from(given.values[i]);
        Str name = str_cut(&value, '=');
        if (!strchr(given.values[i], '='))
            value = str_from(getenv(given.values[i]));
        map_set(heap, variables, value_string(heap, name), value_string(heap, value));
    }
    return variables;
}

/* A supervisor that admits no stateful adapter starts no store, and needs no folder. */
static void leave_out_queues(Planner *planner)
{
    static const char variable[] = "AINL_HOST_ADAPTER_DENYLIST";
    AUTO_FREE char *denied = text_format("queue,%s", str_from(getenv(variable)).ptr);
    field_set_text(planner->heap, planner->launch.variables, variable, denied);
}

bool local_misses_queues(const Invocation *invocation, Str message)
{
    return !flag_value(invocation, FLAG_SERVER) &&
           str_starts(message, "adapter blocked by capability gate: queue");
}

char *local_state_folder(const Invocation *invocation)
{
    const char *named = flag_value(invocation, FLAG_STATE_DIR);
    if (named)
        return must(strdup(named));
    AUTO_FREE char *usual = user_state_path("ainl");
    Error err;
    return usual && folder_make(usual, &err) && access(usual, W_OK | X_OK) == 0 ? must(strdup(usual)) : NULL;
}

Launch local_settings(const Invocation *invocation, StateUse state)
{
    Heap *heap = invocation->heap;
    Planner planner = {invocation, heap, {value_list(heap, 0), value_map(heap, 0), value_map(heap, 0)}};
    add_option(&planner, "quiet", "true");
    pass_on(&planner, FLAG_PROFILE);
    pass_on(&planner, FLAG_CONFIG);
    pass_on(&planner, FLAG_ENABLE_ADAPTER);
    Given hosts = invocation->given[FLAG_HTTP_ALLOW_HOST];
    for (size_t i = 0; i < hosts.count; i++)
        add_host(&planner, hosts.values[i]);
    if (!flag_value(invocation, FLAG_PROFILE))
        add_document(&planner, "--profile", "limits", narrowing_limits(invocation));
    if (flag_value(invocation, FLAG_ENV))
        add_document(&planner, "--config", "env", variables_for_workflow(heap, invocation->given[FLAG_ENV]));
    AUTO_FREE char *folder = state == WITH_STATE ? local_state_folder(invocation) : NULL;
    if (folder)
        add_option(&planner, flags[FLAG_STATE_DIR].option.name, folder);
    else
        leave_out_queues(&planner);
    return planner.launch;
}
