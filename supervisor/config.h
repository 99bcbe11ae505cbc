/* The operator's configuration: flags, environment and files, read and checked before anything starts. */
#pragma once

#include "lib/document.h"
#include "messages/protocol.h"
#include "policy/tenant.h"

#include <sys/types.h>

typedef struct {
    const char *listen;
    const char *profile_name;
    char *state_dir;                        /* Absolute. NULL under --no-store. */
    char *commands[ADAPTER_PROVIDED_COUNT]; /* The operator's, for each adapter: an absolute path, or NULL. */
    bool check_only;
    bool has_tenants;
    unsigned waived_layers;
    json_object *data_keys; /* Each tenant's, by name. */
    uid_t first_uid;
    int64_t max_total_memory_bytes;
    json_object *settings; /* What the children are told: see messages/settings.h. */
} Config;

/* Exits with a message if anything is wrong. */
Config config_load(int argc, char **argv);

/* The settings that a child in `role` may see. The caller releases them. */
json_object *config_settings_for(const Config *config, Role role);
