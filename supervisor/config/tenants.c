/* Reading tenants' files. Runs in the supervisor. The operator writes these; a tenant never does. */
#include "supervisor/config/tenants.h"

#include "lib/files.h"
#include "lib/json.h"
#include "lib/manifest_files.h"
#include "supervisor/config/files.h"
#include "supervisor/config/secrets.h"

#include <dirent.h>
#include <errno.h>

/* The components are only carried: a confined worker is the first to parse them. */
static void read_manifest(json_object *ptc, const char *path)
{
    json_object *name = NULL;
    if (!json_object_object_get_ex(ptc, "manifest", &name))
        return;
    if (document_str(name).len == 0)
        fatal("%s: ptc.manifest must be a file's name", path);
    AUTO_FREE char *manifest_path = config_path_beside(path, document_str(name).ptr);
    Budget budget = budget_of_bytes(SIZE_MAX);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    AUTO_BUF Buf json = {0};
    Value manifest = value_null();
    Error err;
    if (!manifest_load(&heap, manifest_path, &manifest, &err) ||
        !json_write(&json, manifest, JSON_COMPACT, &err))
        fatal("%s: %s", path, err.message);
    document_set_text(ptc, "manifest", buf_str(&json));
}

void config_ptc_read(json_object *document, const char *path)
{
    read_manifest(json_object_object_get(document, "ptc"), path);
    json_object *tools = json_object_object_get(json_object_object_get(document, "ptc"), "tools");
    if (!json_object_is_type(tools, json_type_object))
        return;
    json_object_object_foreach (tools, name, tool) {
        json_object *file = json_object_object_get(tool, "file");
        if (!file)
            continue;
        AUTO_BUF Buf contents = config_file_beside(path, "a tool's file", file);
        Str json = str_without_bom(buf_str(&contents));
        Error err;
        if (!json_check(json, &err))
            fatal("%s: tool %s: %s is not JSON: %s", path, name, json_object_get_string(file), err.message);
        document_set_text(tool, "json", json);
        json_object_object_del(tool, "file");
    }
}

/* `owners` maps each digest seen so far to its file. */
static void claim_tokens(json_object *owners, const Tenant *tenant, const char *path)
{
    const Str *digests = (const Str *)tenant->token_digests.ptr;
    for (size_t i = 0; i < tenant->token_digests.len / sizeof *digests; i++) {
        json_object *other = json_object_object_get(owners, digests[i].ptr);
        if (other)
            fatal("%s: one of its tokens is also in %s", path, json_object_get_string(other));
        document_set_text(owners, digests[i].ptr, str_from(path));
    }
}

/* These places lie outside every quota, and their helpers run as whoever owns them. */
static void refuse_own_places(json_object *document, const char *path)
{
    if (json_object_object_get(document, KEY_FS_ROOT) || json_object_object_get(document, KEY_SQLITE_DB))
        fatal("%s: " KEY_FS_ROOT " and " KEY_SQLITE_DB " cannot be used with --tenants", path);
}

/* Without a data_id, data is stored under the name alone. `ainl tenant remove` marks such a name. */
static void refuse_removed_name(json_object *document, const char *folder, const char *name)
{
    AUTO_FREE char *mark = text_format("%s/%s.removed", folder, name);
    if (!json_object_object_get(document, "data_id") && access(mark, F_OK) == 0)
        fatal("%s/%s.json: a removed tenant's data is stored under this name; add a data_id to start with "
              "none, "
              "or delete %s to inherit it",
              folder, name, mark);
}

static void load_tenant(Config *config, json_object *owners, const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s.json", folder, name);
    if (!name_is_plain(str_from(name)))
        fatal("%s: a tenant's name is up to %d letters, digits, - and _", path, NAME_MAX_BYTES);
    json_object *document =
        document_set(json_object_object_get(config->settings, "tenants"), name, config_file_read(path));
    CLEANUP(tenant_free) Tenant tenant = tenant_new(name);
    refuse_own_places(document, path);
    refuse_removed_name(document, folder, name);
    config_secrets_take(config, document, path, name);
    config_ptc_read(document, path);
    config_file_apply(&tenant, document, path);
    claim_tokens(owners, &tenant, path);
    document_set_text(config->data_keys, name, str_from(tenant.data_key));
}

static int is_tenant_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && str_ends(str_from(entry->d_name), ".json");
}

/* By the name without ".json", which is the order that the children search in. */
static int compare_stems(const struct dirent **a, const struct dirent **b)
{
    return str_compare((Str){(*a)->d_name, strlen((*a)->d_name) - strlen(".json")},
                       (Str){(*b)->d_name, strlen((*b)->d_name) - strlen(".json")});
}

void config_tenants_load(Config *config, const char *folder)
{
    AUTO_JSON json_object *owners = document_new();
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_tenant_file, compare_stems);
    if (count < 0)
        fatal("--tenants: cannot read %s: %s", folder, strerror(errno));
    json_object *for_all = json_object_object_get(config->settings, "configs");
    for (size_t i = 0; i < json_object_array_length(for_all); i++)
        refuse_own_places(json_object_array_get_idx(for_all, i), "--config");
    for (int i = 0; i < count; i++) {
        *strrchr(entries[i]->d_name, '.') = '\0';
        load_tenant(config, owners, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (document_text(config->settings).len > PAYLOAD_MAX_BYTES - MIB)
        fatal("--tenants: the tenants' settings, tools and components have more than %zu MiB together",
              PAYLOAD_MAX_BYTES / MIB - 1);
}
