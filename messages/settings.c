/* Reading the settings that the supervisor sends. */
#include "messages/settings.h"

#include "lib/log.h"

static int compare_to_name(const void *name, const void *tenant)
{
    return str_compare(*(const Str *)name, str_from(((const Tenant *)tenant)->name));
}

static void add_tenant(Settings *settings, const char *name, json_object *own)
{
    Error err;
    Tenant *tenant = &settings->tenants[settings->tenant_count++];
    *tenant = tenant_new(name);
    tenant->grant.enabled = (AdapterSet)json_object_get_int64(settings_get(settings, "enabled"));
    tenant->grant.allowed = (AdapterSet)json_object_get_int64(settings_get(settings, "allowed"));
    json_object *configs = settings_get(settings, "configs");
    bool ok = tenant_apply(tenant, settings_get(settings, "flags"), &err);
    for (size_t i = 0; ok && i < json_object_array_length(configs); i++)
        ok = tenant_apply(tenant, json_object_array_get_idx(configs, i), &err);
    if (!ok || !tenant_apply(tenant, own, &err))
        fatal("tenant %s: %s", name, err.message);
}

Settings settings_parse(Str text)
{
    Error err;
    Settings settings = {.document = document_parse(text, &err)};
    if (!settings.document)
        fatal("the settings are %s", err.message);
    if (json_object_get_boolean(settings_get(&settings, "quiet")))
        log_be_quiet();
    json_object *tenants = settings_get(&settings, "tenants");
    if (!tenants)
        return settings;
    settings.tenants = must(calloc((size_t)json_object_object_length(tenants) + 1, sizeof(Tenant)));
    json_object_object_foreach (tenants, name, own) {
        add_tenant(&settings, name, own);
    }
    return settings;
}

void settings_free(Settings *settings)
{
    for (size_t i = 0; i < settings->tenant_count; i++)
        tenant_free(&settings->tenants[i]);
    free(settings->tenants);
    json_object_put(settings->document);
}

const Tenant *settings_tenant(const Settings *settings, Str data_key)
{
    Str rest = data_key;
    Str name = str_cut(&rest, '.');
    const Tenant *tenant =
        bsearch(&name, settings->tenants, settings->tenant_count, sizeof(Tenant), compare_to_name);
    return tenant && str_is(data_key, tenant->data_key) ? tenant : NULL;
}
