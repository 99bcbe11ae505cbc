/* Reading a tenant's configuration. The supervisor checks it; the gateway and broker each read their copy. */
#include "policy/tenant.h"

#include "policy/profile.h"

const char *const quota_names[QUOTA_COUNT] = {
    [QUOTA_CONCURRENT_RUNS] = "concurrent_runs",
    [QUOTA_STORAGE_BYTES] = "storage_bytes",
};

Tenant tenant_new(const char *name)
{
    return (Tenant){
        .name = name,
        .grant = grant_open(),
        .env = document_new(),
        .quotas = {[QUOTA_CONCURRENT_RUNS] = 64, [QUOTA_STORAGE_BYTES] = 1000000000},
    };
}

void tenant_free(Tenant *tenant)
{
    buf_free(&tenant->hosts.rules);
    buf_free(&tenant->networks);
    buf_free(&tenant->pass_keys);
    json_object_put(tenant->env);
}

static bool add_host(Tenant *tenant, Str entry, Error *err)
{
    return hosts_add(&tenant->hosts, entry, PORT_WEB, err);
}

static bool add_network(Tenant *tenant, Str entry, Error *err)
{
    Network network = {0};
    if (!network_parse(entry, &network, err))
        return false;
    buf_add_bytes(&tenant->networks, &network, sizeof network);
    return true;
}

static bool add_pass_key(Tenant *tenant, Str key, Error *err)
{
    if (!str_starts(key, "_"))
        return error_set(err, ERR_CONFIG, "pass_keys: '%.*s' does not start with _", STR_ARG(key));
    buf_add_bytes(&tenant->pass_keys, &key, sizeof key);
    return true;
}

static bool read_profile(Tenant *tenant, json_object *profile, Error *err)
{
    return profile_apply(&tenant->grant, profile, err);
}

static bool read_limits(Tenant *tenant, json_object *limits, Error *err)
{
    return profile_apply_limits(&tenant->grant, limits, err);
}

static bool read_env(Tenant *tenant, json_object *env, Error *err)
{
    json_object_object_foreach (env, name, value) {
        if (!expect_type(value, json_type_string, name, err))
            return false;
        document_set(tenant->env, name, json_object_get(value));
    }
    return true;
}

static bool read_quotas(Tenant *tenant, json_object *quotas, Error *err)
{
    json_object_object_foreach (quotas, name, value) {
        size_t quota = 0;
        while (quota < QUOTA_COUNT && strcmp(quota_names[quota], name) != 0)
            quota++;
        if (quota == QUOTA_COUNT)
            return error_set(err, ERR_CONFIG, "unknown quota '%s'", name);
        if (!expect_count(value, name, &tenant->quotas[quota], err))
            return false;
    }
    return true;
}

/* Each key holds an object, which `read` takes, or a list of strings, each of which `add` takes. */
static const struct Key {
    const char *name;
    bool (*read)(Tenant *tenant, json_object *object, Error *err);
    bool (*add)(Tenant *tenant, Str entry, Error *err);
} keys[] = {
    {"profile", .read = read_profile},  {"limits", .read = read_limits},
    {"env", .read = read_env},          {"quota", .read = read_quotas},
    {"allow_hosts", .add = add_host},   {"allow_networks", .add = add_network},
    {"pass_keys", .add = add_pass_key},
};

static bool read_key(Tenant *tenant, const struct Key *key, json_object *value, Error *err)
{
    if (key->read)
        return expect_type(value, json_type_object, key->name, err) && key->read(tenant, value, err);
    if (!expect_texts(value, key->name, err))
        return false;
    for (size_t i = 0; i < json_object_array_length(value); i++)
        if (!key->add(tenant, document_str(json_object_array_get_idx(value, i)), err))
            return false;
    return true;
}

bool tenant_apply(Tenant *tenant, json_object *document, Error *err)
{
    json_object_object_foreach (document, name, value) {
        const struct Key *key = keys;
        while (key < keys + COUNT_OF(keys) && strcmp(key->name, name) != 0)
            key++;
        if (key == keys + COUNT_OF(keys))
            return error_set(err, ERR_CONFIG, "unknown key '%s'", name);
        if (!read_key(tenant, key, value, err))
            return false;
    }
    return true;
}
