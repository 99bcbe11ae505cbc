/* Reading a tenant's configuration. The supervisor checks it; the gateway and broker each read their copy. */
#include "policy/tenant.h"

#include "policy/names.h"
#include "policy/profile.h"

#include <ctype.h>
#include <stdio.h>

const char *const quota_names[QUOTA_COUNT] = {
    [QUOTA_CONCURRENT_RUNS] = "concurrent_runs",
    [QUOTA_RUNS_PER_SECOND] = "runs_per_second",
    [QUOTA_QUEUED_JOBS] = "queued_jobs",
    [QUOTA_STORAGE_BYTES] = "storage_bytes",
    [QUOTA_JOB_RETENTION_S] = "job_retention_s",
    [QUOTA_INSPECTION_BYTES] = "inspection_bytes",
    [QUOTA_INSPECTION_RETENTION_S] = "inspection_retention_s",
};

bool name_is_plain(Str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) && !(i && (name.ptr[i] == '-' || name.ptr[i] == '_')))
            return false;
    return name.len && name.len <= NAME_MAX_BYTES;
}

Tenant tenant_new(const char *name)
{
    Tenant tenant = {
        .name = name,
        .grant = grant_open(),
        .env = document_new(),
        .bridges = document_new(),
        .tools = document_new(),
        .quotas =
            {
                [QUOTA_CONCURRENT_RUNS] = 64,
                [QUOTA_RUNS_PER_SECOND] = LIMIT_NONE,
                [QUOTA_QUEUED_JOBS] = 10000,
                [QUOTA_STORAGE_BYTES] = 1000000000,
                [QUOTA_JOB_RETENTION_S] = 7 * 24 * 3600,
                [QUOTA_INSPECTION_BYTES] = 100000000,
                [QUOTA_INSPECTION_RETENTION_S] = 7 * 24 * 3600,
            },
    };
    snprintf(tenant.data_key, sizeof tenant.data_key, "%s", name);
    return tenant;
}

void tenant_free(Tenant *tenant)
{
    buf_free(&tenant->hosts.rules);
    buf_free(&tenant->networks);
    buf_free(&tenant->pass_keys);
    buf_free(&tenant->token_digests);
    json_object_put(tenant->env);
    json_object_put(tenant->bridges);
    json_object_put(tenant->tools);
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

static bool add_token(Tenant *tenant, Str digest, Error *err)
{
    if (digest.len != 64 || strspn(digest.ptr, "0123456789abcdef") != digest.len)
        return error_set(err, ERR_CONFIG,
                         "token_sha256 holds digests of 64 lower-case hex digits, not tokens");
    buf_add_bytes(&tenant->token_digests, &digest, sizeof digest);
    return true;
}

static bool read_data_id(Tenant *tenant, json_object *id, Error *err)
{
    snprintf(tenant->data_key, sizeof tenant->data_key, "%s.%.*s", tenant->name, STR_ARG(document_str(id)));
    return name_is_plain(document_str(id)) ||
           error_set(err, ERR_CONFIG, "data_id must be letters, digits, - and _");
}

static bool read_path(const char **path, const char *key, json_object *value, Error *err)
{
    Str text = document_str(value);
    *path = text.ptr;
    return (str_starts(text, "/") && strlen(text.ptr) == text.len) ||
           error_set(err, ERR_CONFIG, "%s must be an absolute path", key);
}

static bool read_fs_root(Tenant *tenant, json_object *path, Error *err)
{
    return read_path(&tenant->fs_root, KEY_FS_ROOT, path, err);
}

static bool read_sqlite_db(Tenant *tenant, json_object *path, Error *err)
{
    return read_path(&tenant->sqlite_db, KEY_SQLITE_DB, path, err);
}

static bool copy_texts(json_object *into, json_object *from, Error *err)
{
    json_object_object_foreach (from, name, value) {
        if (!expect_type(value, json_type_string, name, err))
            return false;
        document_set(into, name, json_object_get(value));
    }
    return true;
}

static bool read_env(Tenant *tenant, json_object *env, Error *err)
{
    return copy_texts(tenant->env, env, err);
}

static bool read_bridges(Tenant *tenant, json_object *bridges, Error *err)
{
    return copy_texts(tenant->bridges, bridges, err);
}

static bool is_tool(json_object *tool)
{
    return json_object_is_type(tool, json_type_object) && json_object_object_length(tool) == 1 &&
           (document_str(json_object_object_get(tool, "json")).len ||
            document_str(json_object_object_get(tool, "url")).len ||
            name_is_plain(document_str(json_object_object_get(tool, "workflow"))));
}

static bool read_tools(Tenant *tenant, json_object *tools, Error *err)
{
    json_object_object_foreach (tools, name, tool) {
        if (!name_is_plain(str_from(name)) || !is_tool(tool))
            return error_set(err, ERR_CONFIG,
                             "tool '%s' needs a plain name, and one of file, url and workflow", name);
        document_set(tenant->tools, name, json_object_get(tool));
    }
    return true;
}

static bool read_inspection(Tenant *tenant, json_object *level, Error *err)
{
    tenant->inspection =
        (InspectionLevel)names_index(inspection_level_names, INSPECTION_LEVEL_COUNT, document_str(level));
    return tenant->inspection < INSPECTION_LEVEL_COUNT ||
           error_set(err, ERR_CONFIG, "ptc.inspection must be \"off\", \"traces\" or \"private\"");
}

static bool read_ptc_key(Tenant *tenant, const char *key, json_object *value, Error *err)
{
    if (strcmp(key, "tools") == 0)
        return expect_type(value, json_type_object, "ptc.tools", err) && read_tools(tenant, value, err);
    if (strcmp(key, "inspection") == 0)
        return read_inspection(tenant, value, err);
    if (strcmp(key, "manifest") != 0)
        return error_set(err, ERR_CONFIG, "unknown key 'ptc.%s'", key);
    tenant->manifest = document_str(value); /* The supervisor has put the manifest in place of its path. */
    return true;
}

static bool read_ptc(Tenant *tenant, json_object *ptc, Error *err)
{
    json_object_object_foreach (ptc, key, value) {
        if (!read_ptc_key(tenant, key, value, err))
            return false;
    }
    return true;
}

static bool read_quotas(Tenant *tenant, json_object *quotas, Error *err)
{
    json_object_object_foreach (quotas, name, value) {
        size_t quota = names_index(quota_names, QUOTA_COUNT, str_from(name));
        if (quota == QUOTA_COUNT)
            return error_set(err, ERR_CONFIG, "unknown quota '%s'", name);
        if (!expect_count(value, name, &tenant->quotas[quota], err))
            return false;
        tenant->quotas[quota] = min_i64(tenant->quotas[quota], INT64_MAX / 4096); /* Room for arithmetic. */
    }
    return true;
}

/* A key's value goes to `read`; or it is a list of strings, each of which goes to `add`. */
static const struct Key {
    const char *name;
    json_type type;
    bool (*read)(Tenant *tenant, json_object *value, Error *err);
    bool (*add)(Tenant *tenant, Str entry, Error *err);
} keys[] = {
    {"profile", json_type_object, .read = read_profile},
    {"limits", json_type_object, .read = read_limits},
    {"env", json_type_object, .read = read_env},
    {"quota", json_type_object, .read = read_quotas},
    {"bridge", json_type_object, .read = read_bridges},
    {"ptc", json_type_object, .read = read_ptc},
    {"data_id", json_type_string, .read = read_data_id},
    {KEY_FS_ROOT, json_type_string, .read = read_fs_root},
    {KEY_SQLITE_DB, json_type_string, .read = read_sqlite_db},
    {"allow_hosts", .add = add_host},
    {"allow_networks", .add = add_network},
    {"pass_keys", .add = add_pass_key},
    {"token_sha256", .add = add_token},
};

static bool read_key(Tenant *tenant, const struct Key *key, json_object *value, Error *err)
{
    if (key->read)
        return expect_type(value, key->type, key->name, err) && key->read(tenant, value, err);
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
