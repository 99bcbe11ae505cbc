/* The files that make up the configuration. Each call is fatal on a mistake, and names the file. */
#pragma once

#include "policy/tenant.h"

json_object *config_file_read(const char *path);

/* Where `name` is, if it is relative to the folder of the file `beside`. The caller frees it. */
char *config_path_beside(const char *beside, const char *name);

/* `name` is a path, relative to the file `beside` if that is given, or "credential:NAME". */
Buf config_file_bytes(const char *name, const char *beside);

/* The contents of the file that `name`, the value of `key` in the file at `beside`, names. */
Buf config_file_beside(const char *beside, const char *key, json_object *name);

/* A built-in profile, or a file: a name with a slash, or ending in .json. `beside` may be NULL. */
json_object *config_file_profile(const char *name, const char *beside);

/* Replaces the document's profile name with that profile, and applies it all to `tenant`. */
void config_file_apply(Tenant *tenant, json_object *document, const char *path);

/* For a path that is used after the supervisor has left its working folder. The caller frees it. */
char *config_absolute_path(const char *path);

/* An environment variable; NULL if it is unset or empty. */
const char *config_variable(const char *name);
