/* Opening SQLite from a confined process: the store, or a tenant's helper. */
#pragma once

#include <sqlite3.h>

enum { LOCK_WAIT_MS = 10000 }; /* How long a new connection waits for another process's lock. */

/* Opens or makes `name` in the working folder. Returns SQLite's code; close `*handle` either way. */
int sqlite_open_relative(const char *name, sqlite3 **handle);

/* Runs statements that are safe to repeat, waiting for other processes' locks. Returns SQLite's code. */
int sqlite_set_up(sqlite3 *handle, const char *pragmas);

/* For the store: both, and then makes every commit durable through a write-ahead log. Fatal on failure. */
sqlite3 *sqlite_open_here(const char *name, const char *first_sql);
