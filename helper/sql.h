/* What the parts of the sqlite adapter share. */
#pragma once

#include "helper/helper.h"

#include <sqlite3.h>

static inline void sql_finalize(sqlite3_stmt **prepared)
{
    sqlite3_finalize(*prepared);
}
#define AUTO_STATEMENT CLEANUP(sql_finalize)

/* sql_connection.c. These return SQLite's code. */

/* Opens `layout->connection` if need be. If that stays NULL, errno says why. */
int sql_connect(Layout *layout);

/* Begins the statement's transaction, on the current schema. A write is held to the task's room. */
int sql_begin(const Task *task, sqlite3 *database);

/* Gives back the room of a write-ahead log that has grown large. It waits for readers. */
int sql_trim_log(sqlite3 *database);

/* sql_guard.c */

typedef struct {
    const Task *task;
    bool changes_rows, changes_schema, creates_table, alters_table; /* As far as the authorizer has heard. */
    Error refusal; /* Its code is set once anything is refused. */
} Guard;

/* For sqlite3_set_authorizer, with a Guard. */
int sql_authorize(void *context, int action, const char *first, const char *second, const char *schema,
                  const char *trigger);

/* Whether a statement that the authorizer has passed reads only tables in `allow_tables`. */
MUST_USE bool sql_reads_listed_tables(Guard *guard, sqlite3_stmt *prepared);
