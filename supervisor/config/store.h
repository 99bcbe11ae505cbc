/* Where the store is: a folder, a PostgreSQL server, or nowhere. */
#pragma once

#include "supervisor/config/config.h"

/* `named` is --state-dir, or NULL. The caller frees the result. */
char *config_state_dir(const char *named);

/* Puts the server's URL and password in the store's settings. `password_file` may be NULL. */
void config_shared_store(Config *config, const char *url, const char *password_file);
