/* The few things that the store's logic asks of a database. A failure sticks until the next transaction. */
#pragma once

#include "lib/error.h"
#include "messages/store.h"

typedef struct Database Database;

/* Opens the database in the working folder and migrates it. Fatal on failure. */
Database *database_open(void);

/*
 * Runs one statement, whose parameters are $1, $2 and so on, and says whether it gave a row. `sql` is a
 * literal: it is prepared once. Rows are readable until the next statement.
 */
bool database_query(Database *database, const char *sql, const Field *parameters, size_t count);
bool database_next(Database *database);
Str database_text(Database *database, int column);
bool database_is_null(Database *database, int column);
int64_t database_number(Database *database, int column);

void database_begin(Database *database);

/* True once everything since database_begin is on disk. Otherwise none of it is, and `err` says why. */
MUST_USE bool database_commit(Database *database, Error *err);

/* For text that must outlive the next statement. */
static inline Buf database_copy(Database *database, int column)
{
    Buf copy = {0};
    buf_add(&copy, database_text(database, column));
    if (copy.failed)
        fatal("out of memory");
    return copy;
}
