/* The folder of tenants, and the parts of a configuration file that name other files. */
#pragma once

#include "supervisor/config/config.h"

/* Reads each NAME.json in `folder` into the settings. Fatal on a mistake. */
void config_tenants_load(Config *config, const char *folder);

/* Replaces each tool's "file" with "json", that file's text, and the manifest's path with the manifest and
 * its components. Fatal on a mistake. */
void config_ptc_read(json_object *document, const char *path);
