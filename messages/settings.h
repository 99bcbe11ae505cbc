/*
 * The body of MSG_SETTINGS, as the gateway, broker and store read it. The supervisor has checked all of it,
 * and sends each child only the members that it needs:
 *
 *   flags, configs    the command line's profile and hosts, and each --config: all apply to every tenant
 *   tenants           each tenant's own document, in order of name
 *   enabled, allowed  AdapterSets, from the flags and the environment
 *   listener          {address, port}, unless it is a Unix socket
 *   has_tokens, operator_tokens, has_store, on_demand, max_workers, quiet
 *   unconfigured      the AdapterSet that is switched on but has nowhere to go
 *   broker            for the broker alone: ca_bundle, secrets, and each adapter's settings
 *
 * The store's settings are store_url and store_password, or nothing.
 */
#pragma once

#include "policy/tenant.h"

typedef struct {
    json_object *document;
    Tenant *tenants; /* Sorted by name. */
    size_t tenant_count;
} Settings;

/* Fatal if the text is not what the supervisor writes. */
Settings settings_parse(Str text);

void settings_free(Settings *settings);

/* NULL if there is no such tenant. */
const Tenant *settings_tenant(const Settings *settings, Str data_key);

static inline json_object *settings_get(const Settings *settings, const char *key)
{
    return json_object_object_get(settings->document, key);
}
