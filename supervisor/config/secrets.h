/* The `secrets` key of a configuration file. */
#pragma once

#include "supervisor/config/config.h"

/*
 * Removes it from `document`, which the gateway will also see, and puts it in the broker's own settings with
 * each file's contents. `owner` is a tenant's name, or "" for all of them. Fatal on a mistake.
 */
void config_secrets_take(Config *config, json_object *document, const char *path, const char *owner);

/* The same for the `llm` key: the model's endpoint, and the file that holds its API key. */
void config_model_take(Config *config, json_object *document, const char *path);
