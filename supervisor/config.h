/* The operator's configuration: flags, environment and files, read and checked before anything starts. */
#pragma once

#include "lib/document.h"
#include "messages/protocol.h"
#include "policy/tenant.h"

#include <sys/types.h>

typedef struct {
    const char *listen;
    const char *profile_name;
    char *state_dir;
    char *runner_command; /* An absolute path, or NULL. */
    bool check_only;
    bool needs_store;
    uid_t first_uid;
    int64_t max_total_memory_bytes;
    Tenant server;         /* What every tenant starts from. */
    json_object *settings; /* What the children are told: see messages/settings.h. */
} Config;

/* Exits with a message if anything is wrong. */
Config config_load(int argc, char **argv);

/* The settings that a child in `role` may see. The caller releases them. */
json_object *config_settings_for(const Config *config, Role role);
