/* The folder of NAME.json files that the supervisor's --tenants names. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

#define ERR_NO_TENANT "tenant_not_found"
#define ERR_TENANT_EXISTS "tenant_exists"

typedef struct {
    Heap *heap;
    const char *path;
    int fd;
} TenantFolder;

/* Locks it until it is closed, so that two commands never lose each other's change. Close it even if this
 * fails. */
MUST_USE bool tenant_folder_open(TenantFolder *folder, Error *err);
void tenant_folder_close(TenantFolder *folder);

/* A list of the names that the supervisor would load, in order. */
MUST_USE bool tenant_folder_names(const TenantFolder *folder, Value *names, Error *err);

MUST_USE bool tenant_file_read(const TenantFolder *folder, const char *name, Value *tenant, Error *err);

/* These are atomic and durable, and leave a file that only its owner can read. */
MUST_USE bool tenant_file_create(const TenantFolder *folder, const char *name, Value tenant, Error *err);
MUST_USE bool tenant_file_replace(const TenantFolder *folder, const char *name, Value tenant, Error *err);

/*
 * Sets `data_id` to the file's. Without one, the tenant's data is stored under its name alone; NAME.removed
 * is then left behind, to keep the supervisor from giving that data to a later tenant of the name.
 */
MUST_USE bool tenant_file_remove(const TenantFolder *folder, const char *name, Str *data_id, Error *err);
