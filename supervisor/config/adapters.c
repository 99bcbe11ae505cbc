/* Adapter settings from flags and the environment. Runs in the supervisor; its children have neither. */
#include "supervisor/config/adapters.h"

#include "lib/files.h"
#include "lib/options.h"
#include "supervisor/config/files.h"

AdapterSet config_adapter_to_enable(const char *name)
{
    const Adapter *adapter = catalog_find(str_from(name));
    if (!adapter || catalog_id(adapter) >= ADAPTER_PROVIDED_COUNT)
        fatal("--enable-adapter: ainl-supervisor does not provide an adapter '%s'", name);
    return catalog_bit(adapter);
}

static AdapterSet adapters_in(const char *variable, AdapterSet if_unset)
{
    Str names = str_from(config_variable(variable));
    AdapterSet set = names.len ? 0 : if_unset;
    while (names.len) {
        Str name = str_trim(str_cut(&names, ','));
        const Adapter *adapter = catalog_find(name);
        if (!adapter && name.len)
            fatal("%s: unknown adapter '%.*s'", variable, STR_ARG(name));
        set |= adapter ? catalog_bit(adapter) : 0;
    }
    return set;
}

/* Resolved now, since the command will run in another folder and with another PATH. */
static char *find_command(const char *variable, const char *name)
{
    Str folders = str_from(strchr(name, '/') ? "." : getenv("PATH"));
    while (folders.len) {
        Str folder = str_cut(&folders, ':');
        AUTO_FREE char *path = text_format("%.*s/%s", (int)folder.len, folder.ptr, name);
        if (access(name[0] == '/' ? name : path, X_OK) == 0)
            return config_absolute_path(name[0] == '/' ? name : path);
    }
    fatal("%s: '%s' is not an executable file (the command takes no arguments)", variable, name);
}

/* The adapters that send their calls to a URL, a command or a mock, and the variables that choose. */
static const struct Runner {
    AdapterId adapter;
    const char *enable, *url, *command, *mock, *prefers_command, *metrics_path;
} runners[] = {
    {ADAPTER_PTC_RUNNER, "AINL_ENABLE_PTC", "AINL_PTC_RUNNER_URL", "AINL_PTC_RUNNER_CMD",
     "AINL_PTC_RUNNER_MOCK", "AINL_PTC_USE_SUBPROCESS", "AINL_PTC_METRICS_PATH"},
    {ADAPTER_LLM_QUERY, "AINL_ENABLE_LLM_QUERY", "AINL_LLM_QUERY_URL", "AINL_LLM_QUERY_CMD",
     "AINL_LLM_QUERY_MOCK", "", ""},
};

/* Returns whether any of the three is set. */
static bool load_runner(Config *config, const struct Runner *runner)
{
    json_object *settings = document_set(json_object_object_get(config->settings, "broker"),
                                         catalog_at(runner->adapter)->name, document_new());
    const char *url = config_variable(runner->url);
    const char *command = config_variable(runner->command);
    bool mock = option_is_true(getenv(runner->mock));
    if (command && !mock && (!url || option_is_true(getenv(runner->prefers_command))))
        config->commands[runner->adapter] = find_command(runner->command, command);
    document_set_text(settings, "url", str_from(mock ? NULL : url));
    document_set_text(settings, "metrics_path", str_from(getenv(runner->metrics_path)));
    document_set(settings, "mock", json_object_new_boolean(mock));
    document_set(settings, "command", json_object_new_boolean(config->commands[runner->adapter] != NULL));
    return url || command || mock;
}

void config_adapters_load(Config *config, AdapterSet enabled)
{
    bool has_model =
        json_object_object_get(json_object_object_get(config->settings, "broker"), "llm") != NULL;
    AdapterSet unconfigured = has_model ? 0 : catalog_bit_of(ADAPTER_LLM) | catalog_bit_of(ADAPTER_LLM_QUERY);
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++) {
        enabled |= catalog_at(id)->opt_in ? 0 : catalog_bit_of(id);
        unconfigured |=
            catalog_at(id)->tier == TIER_LOCAL_STATE && !config->state_dir ? catalog_bit_of(id) : 0;
    }
    for (const struct Runner *runner = runners; runner < runners + COUNT_OF(runners); runner++) {
        enabled |= option_is_true(getenv(runner->enable)) ? catalog_bit_of(runner->adapter) : 0;
        if (enabled & catalog_bit_of(runner->adapter) && load_runner(config, runner))
            unconfigured &= ~catalog_bit_of(runner->adapter);
    }
    AdapterSet allowed = adapters_in("AINL_HOST_ADAPTER_ALLOWLIST", UINT64_MAX) &
                         ~adapters_in("AINL_HOST_ADAPTER_DENYLIST", 0);
    if (config->has_shared_store && !config->shared_folder) /* Each host would have files of its own. */
        enabled &= ~(catalog_bit_of(ADAPTER_SQLITE) | catalog_bit_of(ADAPTER_FS));
    document_set_int(config->settings, "enabled", (int64_t)enabled);
    document_set_int(config->settings, "allowed", (int64_t)allowed);
    document_set_int(config->settings, "unconfigured", (int64_t)unconfigured);
}
