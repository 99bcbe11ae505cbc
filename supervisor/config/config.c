/* Reading the configuration. Runs in the supervisor, on the operator's input only. */
#include "supervisor/config/config.h"

#include "lib/files.h"
#include "lib/log.h"
#include "lib/options.h"
#include "policy/profile.h"
#include "supervisor/config/adapters.h"
#include "supervisor/config/files.h"
#include "supervisor/config/secrets.h"
#include "supervisor/config/store.h"
#include "supervisor/config/tenants.h"

#define DEFAULT_PROFILE "sandbox_network_restricted"

enum { DEFAULT_FIRST_UID = 60900, DEFAULT_MAX_WORKERS = 2048, DEFAULT_DRAIN_S = 30 };

enum {
    PROFILE,
    LISTEN,
    STATE_DIR,
    NO_STORE,
    STORE,
    STORE_PASSWORD_FILE,
    CONFIG,
    TENANTS,
    ALLOW_HOST,
    ENABLE_ADAPTER,
    WAIVE_LAYER,
    ON_DEMAND,
    QUIET,
    CHECK
};

static const Option options[] = {
    [PROFILE] = {"profile", "NAME|FILE",
                 "security profile (default: $AINL_SECURITY_PROFILE, else " DEFAULT_PROFILE ")"},
    [LISTEN] = {"listen", "HOST:PORT|unix:PATH", "where to serve HTTP (default: 127.0.0.1:8770)"},
    [STATE_DIR] = {"state-dir", "DIR", "where the store is kept"},
    [NO_STORE] = {"no-store", NULL, "keep nothing: no queues, state, jobs or stored workflows"},
    [STORE] = {"store", "postgresql://...", "keep the store in PostgreSQL, shared with other hosts"},
    [STORE_PASSWORD_FILE] = {"store-password-file", "FILE", "its password (default: $PGPASSWORD)"},
    [TENANTS] = {"tenants", "DIR", "one NAME.json for each tenant; every request then needs a token"},
    [WAIVE_LAYER] = {"waive-layer", "NAME", "serve tenants without uids, namespaces or landlock; repeatable"},
    [CONFIG] = {"config", "FILE", "JSON settings that apply to every tenant; repeatable"},
    [ALLOW_HOST] = {"http-allow-host", "HOST[:PORT]", "a host that workflows may call; repeatable"},
    [ENABLE_ADAPTER] = {"enable-adapter", "NAME",
                        "turn on an optional adapter, such as ptc_runner; repeatable"},
    [ON_DEMAND] =
        {"on-demand", NULL,
         "for one short-lived client: start the broker at the first call, take no jobs, restart nothing"},
    [QUIET] = {"quiet", NULL, "log trouble only"},
    [CHECK] = {"check", NULL, "check the configuration and the sandbox, print the layers in force, and exit"},
};

static const Usage usage = {"ainl-supervisor [OPTION]...",
                            "Serves AINL workflows over HTTP, each run in a fresh confined process.", options,
                            COUNT_OF(options)};

typedef struct {
    const char *last[COUNT_OF(options)]; /* The value of each option that was given. */
    json_object *flags;                  /* What the flags grant, as a configuration document. */
    json_object *config_paths;
    AdapterSet enabled;
    json_object *waived_layers;
} CommandLine;

static void on_option(void *context, size_t index, const char *value)
{
    CommandLine *line = context;
    line->last[index] = value ? value : "true";
    if (index == ALLOW_HOST)
        document_append_text(line->flags, "allow_hosts", str_from(value));
    if (index == CONFIG)
        json_object_array_add(line->config_paths, json_object_new_string(value));
    if (index == WAIVE_LAYER)
        json_object_array_add(line->waived_layers, json_object_new_string(value));
    if (index == ENABLE_ADAPTER)
        line->enabled |= config_adapter_to_enable(value);
}

static const char *chosen_profile(const CommandLine *line)
{
    if (line->last[PROFILE])
        return line->last[PROFILE];
    const char *name = config_variable("AINL_SECURITY_PROFILE");
    if (name || !option_is_true(getenv("AINL_STRICT_MODE")))
        return name;
    name = config_variable("AINL_STRICT_PROFILE");
    return name ? name : "consumer_secure_default";
}

/* Removes a key that is the server's own, and so not part of a tenant's configuration. */
static int64_t take_count(json_object *document, const char *path, const char *key, int64_t fallback,
                          int64_t most)
{
    json_object *value = NULL;
    int64_t count = fallback;
    Error err;
    if (json_object_object_get_ex(document, key, &value) &&
        (!expect_count(value, key, &count, &err) || count < 1 || count > most))
        fatal("%s: %s must be a whole number from 1 to %lld", path, key, (long long)most);
    json_object_object_del(document, key);
    return count;
}

static void take_figures(Config *config, json_object *document, const char *path)
{
    int64_t workers = json_object_get_int64(json_object_object_get(config->settings, "max_workers"));
    document_set_int(config->settings, "max_workers",
                     take_count(document, path, "max_workers", workers, 100000));
    config->first_uid = (uid_t)take_count(document, path, "first_uid", config->first_uid, INT32_MAX / 2);
    config->max_total_memory_bytes =
        take_count(document, path, "max_total_memory_bytes", config->max_total_memory_bytes, INT64_MAX);
    config->drain_s = take_count(document, path, "drain_s", config->drain_s, 86400);
}

static void take_server_keys(Config *config, json_object *document, const char *path)
{
    take_figures(config, document, path);
    json_object *value = NULL;
    Error err;
    if (json_object_object_get_ex(document, "ca_file", &value)) {
        AUTO_BUF Buf bundle = config_file_beside(path, "ca_file", value);
        document_set_text(json_object_object_get(config->settings, "broker"), "ca_bundle", buf_str(&bundle));
        json_object_object_del(document, "ca_file");
    }
    if (json_object_object_get_ex(document, "shared_folder", &value)) {
        if (!str_starts(document_str(value), "/"))
            fatal("%s: shared_folder must be an absolute path", path);
        config->shared_folder = must(strdup(document_str(value).ptr));
        json_object_object_del(document, "shared_folder");
    }
    if (json_object_object_get_ex(document, "operator_token_sha256", &value)) {
        if (!expect_texts(value, "operator_token_sha256", &err))
            fatal("%s: %s", path, err.message);
        document_set(config->settings, "operator_tokens", json_object_get(value));
        json_object_object_del(document, "operator_token_sha256");
    }
    if (json_object_object_get(document, "token_sha256") || json_object_object_get(document, "data_id"))
        fatal("%s: token_sha256 and data_id belong in a tenant's own file, under --tenants", path);
}

static void load_file(Config *config, const char *path)
{
    json_object *document = config_file_read(path);
    json_object_array_add(json_object_object_get(config->settings, "configs"), document);
    take_server_keys(config, document, path);
    config_secrets_take(config, document, path, "");
    config_model_take(config, document, path);
    config_ptc_read(document, path);
    json_object *profile = json_object_object_get(document, "profile");
    if (profile && !config->profile_name)
        config->profile_name = must(strdup(document_str(profile).ptr));
    CLEANUP(tenant_free) Tenant trial = tenant_new(SOLE_TENANT);
    config_file_apply(&trial, document, path);
}

static void load_grant(Config *config, const CommandLine *line)
{
    const char *chosen = config->profile_name = chosen_profile(line);
    for (size_t i = 0; i < json_object_array_length(line->config_paths); i++)
        load_file(config, json_object_get_string(json_object_array_get_idx(line->config_paths, i)));
    if (!config->profile_name)
        chosen = config->profile_name = DEFAULT_PROFILE;
    if (chosen)
        document_set(line->flags, "profile", config_file_profile(chosen, NULL));
    Error err;
    CLEANUP(tenant_free) Tenant trial = tenant_new(SOLE_TENANT);
    if (!tenant_apply(&trial, line->flags, &err))
        fatal("--http-allow-host: %s", err.message);
}

static Config defaults(int argc, char **argv)
{
    Config config = {.argc = argc,
                     .argv = argv,
                     .first_uid = DEFAULT_FIRST_UID,
                     .max_total_memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2,
                     .drain_s = DEFAULT_DRAIN_S,
                     .waived_layers = json_object_new_array(),
                     .settings = document_new()};
    config.data_keys = document_set(config.settings, "data_keys", document_new());
    document_set_int(config.settings, "max_workers", DEFAULT_MAX_WORKERS);
    document_set(config.settings, "operator_tokens", json_object_new_array());
    document_set(config.settings, "configs", json_object_new_array());
    document_set(config.settings, "store", document_new());
    document_set(document_set(config.settings, "broker", document_new()), "secrets", document_new());
    return config;
}

Config config_load(int argc, char **argv)
{
    Config config = defaults(argc, argv);
    AUTO_JSON json_object *config_paths = json_object_new_array();
    CommandLine line = {.flags = document_set(config.settings, "flags", document_new()),
                        .config_paths = config_paths,
                        .waived_layers = config.waived_layers};
    int operand = options_parse(&usage, argc, argv, on_option, &line);
    if (operand < argc)
        options_refuse(&usage, "unexpected argument '%s'", argv[operand]);

    config.listen = line.last[LISTEN] ? line.last[LISTEN] : "127.0.0.1:8770";
    config.state_dir = option_is_true(line.last[NO_STORE]) ? NULL : config_state_dir(line.last[STATE_DIR]);
    if (line.last[STORE] && !config.state_dir)
        options_refuse(&usage, "--store and --no-store cannot both be given");
    if (line.last[STORE])
        config_shared_store(&config, line.last[STORE], line.last[STORE_PASSWORD_FILE]);
    config.has_tenants = line.last[TENANTS] != NULL;
    document_set(config.settings, "has_store", json_object_new_boolean(config.state_dir != NULL));
    document_set(config.settings, "has_tokens", json_object_new_boolean(config.has_tenants));
    config.check_only = option_is_true(line.last[CHECK]);
    config.on_demand = option_is_true(line.last[ON_DEMAND]) && !config.check_only;
    document_set(config.settings, "on_demand", json_object_new_boolean(config.on_demand));
    if (option_is_true(line.last[QUIET])) {
        document_set(config.settings, "quiet", json_object_new_boolean(true));
        log_be_quiet();
    }
    load_grant(&config, &line);
    config_adapters_load(&config, line.enabled);
    json_object *tenants = document_set(config.settings, "tenants", document_new());
    if (config.has_tenants) {
        config_tenants_load(&config, line.last[TENANTS]);
    } else {
        document_set(tenants, SOLE_TENANT, document_new());
        document_set_text(config.data_keys, SOLE_TENANT, STR(SOLE_TENANT));
    }
    return config;
}

Config config_reload(const Config *old)
{
    Config config = config_load(old->argc, old->argv);
    if (config.first_uid != old->first_uid || config.max_total_memory_bytes != old->max_total_memory_bytes ||
        config.drain_s != old->drain_s ||
        !str_equal(str_from(config.shared_folder), str_from(old->shared_folder)))
        fatal("a change of first_uid, max_total_memory_bytes, drain_s or shared_folder needs a restart");
    json_object *listener = json_object_object_get(old->settings, "listener");
    if (listener)
        document_set(config.settings, "listener", json_object_get(listener));
    return config;
}

void config_adopt(Config *config, json_object *settings)
{
    json_object_put(config->settings);
    config->settings = settings;
    config->data_keys = json_object_object_get(settings, "data_keys");
}

json_object *config_settings_for(const Config *config, Role role)
{
    if (role == ROLE_STORE)
        return json_object_get(json_object_object_get(config->settings, "store"));
    json_object *visible = document_new();
    json_object_object_foreach (config->settings, key, value) {
        bool is_shared = strcmp(key, "broker") != 0 && strcmp(key, "store") != 0;
        if (role == ROLE_BROKER ? strcmp(key, "store") != 0 : role == ROLE_GATEWAY && is_shared)
            document_set(visible, key, json_object_get(value));
    }
    return visible;
}
