/* The operator's configuration: flags, environment and files, read and checked before anything starts. */
#pragma once

#include "lib/document.h"
#include "messages/protocol.h"
#include "policy/tenant.h"

#include <sys/types.h>

typedef struct {
    int argc;
    char **argv;
    const char *listen;
    const char *profile_name;
    char *state_dir;                        /* Absolute. NULL under --no-store. */
    char *commands[ADAPTER_PROVIDED_COUNT]; /* The operator's, for each adapter: an absolute path, or NULL. */
    bool check_only, on_demand;
    bool has_tenants, has_shared_store;
    char *shared_folder;        /* Holds the tenants' folders, if they are not in state_dir. Absolute. */
    json_object *waived_layers; /* Their names. */
    uid_t first_uid;
    int64_t max_total_memory_bytes, drain_s;

    /* A reload changes only these. */
    json_object *data_keys; /* Each tenant's, by name. A member of `settings`. */
    json_object *settings;  /* What the children are told: see messages/settings.h. */
} Config;

/* Exits with a message if anything is wrong. */
Config config_load(int argc, char **argv);

/* Reads the files again. Exits with a message if anything is wrong, or has changed that needs a restart. */
Config config_reload(const Config *old);

/* Takes the `settings` of what config_reload returned, perhaps in another process. */
void config_adopt(Config *config, json_object *settings);

/* The settings that a child in `role` may see. The caller releases them. */
json_object *config_settings_for(const Config *config, Role role);
