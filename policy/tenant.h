/* What the operator has granted one tenant: the server's configuration, then the tenant's own file. */
#pragma once

#include "lib/document.h"
#include "policy/grant.h"
#include "policy/hosts.h"

#define SOLE_TENANT "default" /* The name of the one tenant when there is no --tenants. */

typedef enum { QUOTA_CONCURRENT_RUNS, QUOTA_STORAGE_BYTES, QUOTA_COUNT } Quota;

extern const char *const quota_names[QUOTA_COUNT];

/* Text in here points into the documents that were applied, which must outlive it. */
typedef struct {
    const char *name;
    Grant grant;
    HostList hosts;
    Buf networks;  /* Of Network. */
    Buf pass_keys; /* Of Str. */
    json_object *env;
    int64_t quotas[QUOTA_COUNT];
} Tenant;

Tenant tenant_new(const char *name);

/*
 * Applies one configuration document, whose "profile" is already a profile and not a name. The grant can
 * only narrow; hosts, networks and keys are added; `env` and quotas replace what was there.
 */
MUST_USE bool tenant_apply(Tenant *tenant, json_object *document, Error *err);

void tenant_free(Tenant *tenant);
