/*
 * The few things that the store's logic asks of a database. sqlite/ and postgresql/ each provide them, in a
 * program of their own. A failure sticks until the next transaction, and statements give no rows meanwhile.
 */
#pragma once

#include "lib/error.h"
#include "messages/store.h"

typedef struct Database Database;

/* Confines the process to what this database needs, opens it and migrates it. Fatal on failure. */
Database *database_start(unsigned layers, Str settings);

/*
 * Runs one statement, whose parameters are $1, $2 and so on, and says whether it gave a row. `sql` is a
 * literal: it is prepared once. Rows may all be fetched at once, and are readable until the next statement.
 * Text is any bytes, ordered as bytes, with a NUL after them.
 */
bool database_query(Database *database, const char *sql, const Field *parameters, size_t count);
bool database_next(Database *database);
Str database_text(Database *database, int column);
bool database_is_null(Database *database, int column);
int64_t database_number(Database *database, int column);

/* Ends a SELECT that takes rows for itself, passing over any that another host is taking. */
#define SKIP_LOCKED "FOR UPDATE SKIP LOCKED"

void database_begin(Database *database);

/* Keeps every other transaction that asks for `name` waiting until this one ends. */
void database_lock(Database *database, Str name);

/* Unix time, by the one clock that all who share the database agree on. */
int64_t database_now_ms(Database *database);

typedef enum {
    COMMIT_DONE,    /* Everything since database_begin is on disk. */
    COMMIT_REFUSED, /* None of it is, but a part of it might be accepted. */
    COMMIT_FAILED,  /* It must not be tried again. */
} CommitOutcome;

/* Unless it is done, `err` says why, and whether anything may have changed. */
MUST_USE CommitOutcome database_commit(Database *database, Error *err);

/* Whether another supervisor may be using the database now. */
bool database_is_shared(Database *database);

/* Lines of ASCII for the other hosts, which get them if the transaction commits. They may be lost. */
void database_notify(Database *database, Str news);

typedef void DatabaseNews(void *context, Str news);
void database_listen(Database *database, struct event_base *loop, DatabaseNews *on_news, void *context);

/* Runs one of the schema's files. */
void database_apply(Database *database, Str script);

/* Brings the database to this release's format, in one transaction. Fatal on failure (migrate.c). */
void database_migrate(Database *database);

/* How many files the schema has. */
int64_t database_format(void);

/* For text that must outlive the next statement. */
static inline Buf database_copy(Database *database, int column)
{
    Buf copy = {0};
    buf_add(&copy, database_text(database, column));
    if (copy.failed)
        fatal("out of memory");
    return copy;
}
