/* What the operator has granted one tenant: the server's configuration, then the tenant's own file. */
#pragma once

#include "lib/document.h"
#include "policy/grant.h"
#include "policy/hosts.h"
#include "policy/inspection.h"

#define SOLE_TENANT "default" /* The name of the one tenant when there is no --tenants. */

/* Keys of the configuration. The broker asks for a helper in such a place by its key, never by its path. */
#define KEY_FS_ROOT "fs_root"
#define KEY_SQLITE_DB "sqlite_db"

typedef enum {
    QUOTA_CONCURRENT_RUNS,
    QUOTA_RUNS_PER_SECOND,
    QUOTA_QUEUED_JOBS,
    QUOTA_STORAGE_BYTES,
    QUOTA_JOB_RETENTION_S,
    QUOTA_INSPECTION_BYTES,
    QUOTA_INSPECTION_RETENTION_S,
    QUOTA_COUNT,
} Quota;

enum { NAME_MAX_BYTES = 63 };

extern const char *const quota_names[QUOTA_COUNT];

/* Text in here points into the documents that were applied, which must outlive it. */
typedef struct {
    const char *name;
    char data_key[2 * (NAME_MAX_BYTES + 1)]; /* What its data is stored under: "name", or "name.data_id". */
    Grant grant;
    HostList hosts;
    Buf networks;      /* Of Network. */
    Buf pass_keys;     /* Of Str. */
    Buf token_digests; /* Of Str. */
    json_object *env;
    json_object *bridges; /* Name to URL. */
    json_object *tools;   /* Name to {"json": text}, {"url": url} or {"workflow": name}. */
    Str manifest;         /* JSON, with its components' source; or empty. */
    InspectionLevel inspection;
    int64_t quotas[QUOTA_COUNT];
    const char *fs_root,
        *sqlite_db; /* The operator's own: absolute paths, or NULL. Only without --tenants. */
} Tenant;

/* For tenants and stored workflows: letters, digits, `-` and `_`. Such a name is safe in a path and in JSON.
 */
bool name_is_plain(Str name);

Tenant tenant_new(const char *name);

/*
 * Applies one configuration document, whose "profile" is already a profile and not a name. The grant can
 * only narrow; lists are added to; the members of `env`, `quota`, `bridge` and `ptc.tools` replace their
 * namesakes.
 */
MUST_USE bool tenant_apply(Tenant *tenant, json_object *document, Error *err);

void tenant_free(Tenant *tenant);
