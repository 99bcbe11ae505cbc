/* The private supervisor's settings. The user is its operator, so these flags grant; the workflow chooses
 * none. */
#include "cli/service/local_settings.h"

#include "cli/fields.h"
#include "cli/line/narrowing.h"
#include "lib/files.h"
#include "lib/json.h"
#include "policy/hosts.h"

#include <sys/stat.h>

typedef struct {
    const Invocation *invocation;
    Heap *heap;
    Launch launch;
    Value settings; /* What the flags add to --config. */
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

static void add_document(Planner *planner, const char *option, Value document)
{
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

/* Each NAME=VALUE becomes a member of the settings' `key`. A bare NAME has its value in the environment. */
static void set_pairs(const Planner *planner, FlagId id, const char *key)
{
    Heap *heap = planner->heap;
    Given given = planner->invocation->given[id];
    for (size_t i = 0; i < given.count; i++) {
        Str value = str_from(given.values[i]);
        Str name = str_cut(&value, '=');
        if (!strchr(given.values[i], '='))
            value = str_from(getenv(given.values[i]));
        map_set(heap, field_object(heap, planner->settings, key), value_string(heap, name),
                value_string(heap, value));
    }
}

/* The supervisor reads these settings from memory, where there is no folder for a name to be relative to. */
static bool set_path(const Planner *planner, FlagId id, const char *key, Error *err)
{
    const char *path = flag_value(planner->invocation, id);
    if (!path)
        return true;
    AUTO_FREE char *here = path[0] == '/' ? must(strdup("")) : getcwd(NULL, 0);
    if (!here)
        return error_from_errno(err, "find the working folder");
    AUTO_FREE char *whole = text_format("%s%s%s", here, *here ? "/" : "", path);
    field_set_text(planner->heap, planner->settings, key, whole);
    return true;
}

static bool add_settings(Planner *planner, bool with_state, Error *err)
{
    set_pairs(planner, FLAG_ENV, "env");
    set_pairs(planner, FLAG_BRIDGE_ENDPOINT, "bridge");
    if (with_state && (!set_path(planner, FLAG_FS_ROOT, "fs_root", err) ||
                       !set_path(planner, FLAG_SQLITE_DB, "sqlite_db", err)))
        return false;
    pass_on(planner, FLAG_CONFIG);
    if (map_len(planner->settings))
        add_document(planner, "--config", planner->settings);
    return true;
}

/* With no profile, the limit flags make one, so that they can raise a default as well as lower it. */
static void add_profile(Planner *planner)
{
    Value profile = value_map(planner->heap, 1);
    map_set_c(planner->heap, profile, "limits", narrowing_limits(planner->invocation));
    if (flag_value(planner->invocation, FLAG_PROFILE))
        pass_on(planner, FLAG_PROFILE);
    else
        add_document(planner, "--profile", profile);
}

static const char *named_state_folder(const Invocation *invocation)
{
    const char *named = flag_value(invocation, FLAG_STATE_DIR);
    return named ? named : flag_value(invocation, FLAG_MEMORY_DB);
}

/* The caller frees it. NULL if there is none. */
static char *state_folder(const Invocation *invocation)
{
    const char *named = named_state_folder(invocation);
    if (named)
        return must(strdup(named));
    AUTO_FREE char *usual = user_state_path("ainl");
    Error err;
    return usual && folder_make(usual, &err) && access(usual, W_OK | X_OK) == 0 ? must(strdup(usual)) : NULL;
}

bool local_lacks_state(const Invocation *invocation)
{
    AUTO_FREE char *folder = invocation->server ? NULL : state_folder(invocation);
    return !invocation->server && !folder;
}

static bool add_state(Planner *planner, bool wanted, Error *err)
{
    AUTO_FREE char *folder = wanted ? state_folder(planner->invocation) : NULL;
    struct stat existing;
    if (folder && stat(folder, &existing) == 0 && !S_ISDIR(existing.st_mode))
        return error_set(
            err, ERR_CONFIG,
            "%s is a file, but state is kept in a folder; AINL's own memory databases cannot be read",
            folder);
    add_option(planner, folder ? "state-dir" : "no-store", folder ? folder : "true");
    return true;
}

static Value map_or_empty(Heap *heap, Value map)
{
    return map.type == VALUE_MAP ? map : value_map(heap, 0);
}

bool local_settings(const Invocation *invocation, LocalNeeds needs, Launch *launch, Error *err)
{
    Heap *heap = invocation->heap;
    Planner planner = {invocation,
                       heap,
                       {value_list(heap, 0), value_map(heap, 0), map_or_empty(heap, needs.variables)},
                       map_or_empty(heap, needs.settings)};
    add_option(&planner, "quiet", "true");
    add_option(&planner, "on-demand", "true");
    add_profile(&planner);
    pass_on(&planner, FLAG_ENABLE_ADAPTER);
    if (needs.ptc)
        add_option(&planner, flags[FLAG_ENABLE_ADAPTER].option.name, "ptc_runner");
    Given hosts = invocation->given[FLAG_HTTP_ALLOW_HOST];
    for (size_t i = 0; i < hosts.count; i++)
        add_host(&planner, hosts.values[i]);
    bool ok = add_state(&planner, needs.state, err) && add_settings(&planner, needs.state, err);
    *launch = planner.launch;
    return ok;
}
