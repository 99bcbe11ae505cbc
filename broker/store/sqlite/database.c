/*
 * The store on SQLite (declared in database.h). The process sees its own folder and has no network. All SQL
 * is our own; a tenant's text is only ever a parameter.
 */
#include "broker/store/database.h"

#include "broker/store/sqlite/files.h"
#include "confine/confine.h"
#include "confine/filter.h"
#include "lib/sqlite_open.h"

#include <errno.h>
#include <fcntl.h>

enum { STATEMENTS_MAX = 128 };

struct Database {
    sqlite3 *handle;
    int presence;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    sqlite3_stmt *current;
    Error failure;         /* Its code is NULL while all is well. */
    CommitOutcome outcome; /* Of that failure. */
};

static bool check(Database *database, int result)
{
    bool ok = result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE;
    if (!ok && !database->failure.code) {
        error_set(&database->failure, ERR_INTERNAL, "the store failed: %s; %s",
                  sqlite3_errmsg(database->handle),
                  result == SQLITE_IOERR ? "the operation may or may not have taken effect"
                                         : "nothing was changed");
        database->outcome = result == SQLITE_BUSY || result == SQLITE_IOERR ? COMMIT_FAILED : COMMIT_REFUSED;
    }
    return ok;
}

static sqlite3_stmt *prepare(Database *database, const char *sql)
{
    size_t i = 0;
    while (i < STATEMENTS_MAX && database->prepared[i].sql && database->prepared[i].sql != sql)
        i++;
    if (i == STATEMENTS_MAX)
        fatal("too many statements");
    if (database->prepared[i].sql)
        return database->prepared[i].statement;
    AUTO_FREE char *ours = must(strdup(sql));
    char *row_locking = strstr(ours, SKIP_LOCKED); /* A transaction here has every row to itself. */
    if (row_locking)
        memset(row_locking, ' ', strlen(SKIP_LOCKED));
    if (check(database, sqlite3_prepare_v3(database->handle, ours, -1, SQLITE_PREPARE_PERSISTENT,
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
static int bind_parameter(sqlite3_stmt *statement, int index, const Field *parameters, size_t count)
{
    size_t number = strtoul(sqlite3_bind_parameter_name(statement, index) + 1, NULL, 10);
    if (number < 1 || number > count)
        fatal("too few parameters for: %s", sqlite3_sql(statement));
    const Field *field = &parameters[number - 1];
    return field->text.ptr ? sqlite3_bind_text64(statement, index, field->text.ptr, field->text.len,
                                                 SQLITE_TRANSIENT, SQLITE_UTF8)
                           : sqlite3_bind_int64(statement, index, field->number);
}

bool database_query(Database *database, const char *sql, const Field *parameters, size_t count)
{
    finish_current(database);
    database->current = database->failure.code ? NULL : prepare(database, sql);
    for (int i = 1; database->current && i <= sqlite3_bind_parameter_count(database->current); i++)
        check(database, bind_parameter(database->current, i, parameters, count));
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

/* BEGIN IMMEDIATE has locked everything. */
void database_lock(Database *database, Str name)
{
    (void)database, (void)name;
}

int64_t database_now_ms(Database *database)
{
    (void)database;
    return unix_ms();
}

CommitOutcome database_commit(Database *database, Error *err)
{
    database_query(database, "COMMIT", NULL, 0);
    finish_current(database);
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    *err = database->failure;
    return err->code ? database->outcome : COMMIT_DONE;
}

bool database_is_shared(Database *database)
{
    struct flock whole = {.l_type = F_WRLCK};
    return fcntl(database->presence, F_GETLK, &whole) < 0 || whole.l_type != F_UNLCK;
}

/* SQLite carries no news. Supervisors that share a folder learn of each other's jobs by looking. */
void database_notify(Database *database, Str news)
{
    (void)database, (void)news;
}

void database_listen(Database *database, struct event_base *loop, DatabaseNews *on_news, void *context)
{
    (void)database, (void)loop, (void)on_news, (void)context;
}

void database_apply(Database *database, Str script)
{
    finish_current(database);
    if (!database->failure.code)
        check(database, sqlite3_exec(database->handle, script.ptr, NULL, NULL, NULL));
}

Database *database_start(unsigned layers, Str settings)
{
    (void)settings;
    confine_enter(&(Confinement){
        .layers = layers,
        .files.keeps_working_folder = true,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, filter_file_reading,
                                            filter_file_writing, NULL},
    });
    Database *database = must(calloc(1, sizeof *database));
    database->presence = open(PRESENCE_FILE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (database->presence < 0 || fcntl(database->presence, F_SETLK, &(struct flock){.l_type = F_RDLCK}) < 0)
        fatal("cannot lock %s: %s", PRESENCE_FILE,
              errno == EAGAIN ? "the store is being moved" : strerror(errno));
    database->handle = sqlite_open_here(
        DATABASE_FILE,
        "PRAGMA wal_autocheckpoint = 4000; PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 33554432");
    database_migrate(database);
    return database;
}
