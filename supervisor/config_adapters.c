/* Adapter settings from flags and the environment. Runs in the supervisor; its children get no environment.
 */
#include "supervisor/config_adapters.h"

#include "lib/files.h"
#include "lib/options.h"
#include "supervisor/config_files.h"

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
    AUTO_FREE char *here = must(getcwd(NULL, 0));
    Str folders = str_from(strchr(name, '/') ? "." : getenv("PATH"));
    while (folders.len) {
        Str folder = str_cut(&folders, ':');
        char *path = name[0] == '/' ? text_format("%s", name)
                                    : text_format("%s/%.*s/%s", str_starts(folder, "/") ? "" : here,
                                                  (int)folder.len, folder.ptr, name);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    fatal("%s: '%s' is not an executable file (the command takes no arguments)", variable, name);
}

static void load_runner(Config *config)
{
    json_object *runner =
        document_set(json_object_object_get(config->settings, "broker"), "ptc_runner", document_new());
    const char *url = config_variable("AINL_PTC_RUNNER_URL");
    const char *metrics_path = config_variable("AINL_PTC_METRICS_PATH");
    const char *command = config_variable("AINL_PTC_RUNNER_CMD");
    bool mock = option_is_true(getenv("AINL_PTC_RUNNER_MOCK"));
    bool use_command = command && !mock && (!url || option_is_true(getenv("AINL_PTC_USE_SUBPROCESS")));
    if (use_command)
        config->runner_command = find_command("AINL_PTC_RUNNER_CMD", command);
    if (url && !mock)
        document_set_text(runner, "url", str_from(url));
    if (metrics_path)
        document_set_text(runner, "metrics_path", str_from(metrics_path));
    document_set(runner, "mock", json_object_new_boolean(mock));
    document_set(runner, "command", json_object_new_boolean(use_command));
    document_set(config->settings, "has_runner", json_object_new_boolean(url || command || mock));
}

void config_adapters_load(Config *config, AdapterSet enabled)
{
    AdapterSet ptc_runner = catalog_bit(catalog_at(ADAPTER_PTC_RUNNER));
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++)
        enabled |= catalog_at(id)->opt_in ? 0 : catalog_bit(catalog_at(id));
    enabled |= option_is_true(getenv("AINL_ENABLE_PTC")) ? ptc_runner : 0;
    if (enabled & ptc_runner)
        load_runner(config);

    AdapterSet allowed = adapters_in("AINL_HOST_ADAPTER_ALLOWLIST", UINT64_MAX) &
                         ~adapters_in("AINL_HOST_ADAPTER_DENYLIST", 0);
    document_set_int(config->settings, "enabled", (int64_t)enabled);
    document_set_int(config->settings, "allowed", (int64_t)allowed);
    config->server.grant.enabled = enabled;
    config->server.grant.allowed &= allowed;

    Error unused;
    config->needs_store = grant_admits(&config->server.grant, (Use){STR("queue"), EFFECT_IO_READ}, &unused) ||
                          grant_admits(&config->server.grant, (Use){STR("queue"), EFFECT_IO_WRITE}, &unused);
}
