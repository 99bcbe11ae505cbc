/* The store on SQLite (declared in database.h). All SQL is our own; a tenant's text is only ever a parameter.
 */
#include "broker/store/database.h"

#include "lib/embedded.h"
#include "lib/files.h"
#include "lib/sqlite_open.h"

#define FILE_NAME "store.db"

extern const EmbeddedFile embedded_schema[]; /* Step N takes a store from format N to format N + 1. */

enum { STATEMENTS_MAX = 128 };

struct Database {
    sqlite3 *handle;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    sqlite3_stmt *current;
    Error failure; /* Its code is NULL while all is well. */
};

static bool check(Database *database, int result)
{
    bool ok = result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE;
    if (!ok && !database->failure.code)
        error_set(&database->failure, ERR_INTERNAL, "the store failed: %s", sqlite3_errmsg(database->handle));
    return ok;
}

static sqlite3_stmt *prepare(Database *database, const char *sql)
{
    size_t i = 0;
    while (i < STATEMENTS_MAX && database->prepared[i].sql && database->prepared[i].sql != sql)
        i++;
    if (i == STATEMENTS_MAX)
        fatal("too many statements");
    if (!database->prepared[i].sql &&
        check(database, sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                           &database->prepared[i].statement, NULL)))
        database->prepared[i].sql = sql;
    return database->prepared[i].statement;
}

static void finish_current(Database *database)
{
    if (database->current) {
        check(database, sqlite3_reset(database->current));
        sqlite3_clear_bindings(database->current);
    }
    database->current = NULL;
}

/* To SQLite "$2" is a name, numbered by where it first appears. */
static int bind_parameter(sqlite3_stmt *statement, int index, const Field *parameters)
{
    const Field *field = &parameters[strtol(sqlite3_bind_parameter_name(statement, index) + 1, NULL, 10) - 1];
    return field->text.ptr ? sqlite3_bind_text64(statement, index, field->text.ptr, field->text.len,
                                                 SQLITE_TRANSIENT, SQLITE_UTF8)
                           : sqlite3_bind_int64(statement, index, field->number);
}

bool database_query(Database *database, const char *sql, const Field *parameters, size_t count)
{
    finish_current(database);
    database->current = database->failure.code ? NULL : prepare(database, sql);
    if (database->current && (size_t)sqlite3_bind_parameter_count(database->current) > count)
        fatal("too few parameters for: %s", sql);
    for (int i = 1; database->current && i <= sqlite3_bind_parameter_count(database->current); i++)
        check(database, bind_parameter(database->current, i, parameters));
    return database_next(database);
}

bool database_next(Database *database)
{
    if (database->failure.code)
        return false;
    int result = sqlite3_step(database->current);
    return check(database, result) && result == SQLITE_ROW;
}

Str database_text(Database *database, int column)
{
    const char *text = (const char *)sqlite3_column_text(database->current, column);
    return text ? (Str){text, (size_t)sqlite3_column_bytes(database->current, column)} : STR("");
}

bool database_is_null(Database *database, int column)
{
    return sqlite3_column_type(database->current, column) == SQLITE_NULL;
}

int64_t database_number(Database *database, int column)
{
    return sqlite3_column_int64(database->current, column);
}

void database_begin(Database *database)
{
    database->failure.code = NULL;
    database_query(database, "BEGIN IMMEDIATE", NULL, 0);
}

bool database_commit(Database *database, Error *err)
{
    database_query(database, "COMMIT", NULL, 0);
    finish_current(database);
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    *err = database->failure;
    return !err->code;
}

static void execute(Database *database, const char *sql)
{
    finish_current(database);
    if (!check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL)))
        fatal("%s", database->failure.message);
}

static void migrate(Database *database)
{
    size_t schema_step_count = 0;
    while (embedded_schema[schema_step_count].path)
        schema_step_count++;
    execute(database, "BEGIN IMMEDIATE");
    size_t format = database_query(database, "PRAGMA user_version", NULL, 0)
                        ? (size_t)database_number(database, 0)
                        : SIZE_MAX;
    if (format > schema_step_count)
        fatal("the store has format %zu, and this release reads up to %zu; upgrade ainl-supervisor", format,
              schema_step_count);
    for (; format < schema_step_count; format++) {
        AUTO_FREE char *record = text_format("PRAGMA user_version = %zu", format + 1);
        execute(database, embedded_schema[format].contents.ptr);
        execute(database, record);
    }
    execute(database, "COMMIT");
}

Database *database_open(void)
{
    Database *database = must(calloc(1, sizeof *database));
    database->handle = sqlite_open_here(FILE_NAME, "");
    execute(database, "PRAGMA wal_autocheckpoint = 4000");
    migrate(database);
    return database;
}
