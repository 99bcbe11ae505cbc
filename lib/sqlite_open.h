/* Opening SQLite from a confined process: the store, or a tenant's helper. */
#pragma once

#include <sqlite3.h>

/* Opens or makes `name` in the working folder, runs `first_sql`, and makes every commit durable. Fatal on
 * failure. */
sqlite3 *sqlite_open_here(const char *name, const char *first_sql);
