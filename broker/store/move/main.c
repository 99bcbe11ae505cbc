/*
 * ainl-store-move: copies a stopped service's SQLite store into an empty PostgreSQL one, in one transaction.
 * The operator runs it. The SQLite store is read under its owner's uid, never root's. Afterwards it is set
 * aside, so that no service can run its jobs a second time.
 */
#include "broker/store/postgresql/link.h"
#include "broker/store/sqlite/files.h"
#include "lib/files.h"
#include "lib/options.h"
#include "lib/sqlite_open.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>

#define SET_ASIDE_FILE "moved.db"

enum { COLUMNS_MAX = 31, PASSWORD_MAX_BYTES = 4096 };

static const Option options[] = {
    {"store-password-file", "FILE", "where PostgreSQL's password is (default: $PGPASSWORD)"},
};

static const Usage usage = {
    "ainl-store-move STATE_DIR postgresql://USER@HOST/DATABASE [OPTION]...",
    "Copies a stopped service's SQLite store into an empty PostgreSQL database.",
    options,
    COUNT_OF(options),
};

static void on_option(void *password_file, size_t index, const char *value)
{
    (void)index;
    *(const char **)password_file = value;
}

static Database *open_target(const char *url, const char *password_file)
{
    AUTO_BUF Buf contents = {0};
    Error err;
    PQconninfoOption *parts = PQconninfoParse(url, NULL);
    if (!parts)
        options_refuse(&usage, "the second argument is a postgresql:// URL");
    if (link_option(parts, "password").len || link_option(parts, "sslpassword").len)
        options_refuse(&usage,
                       "every user can read a command line, so give the password with --store-password-file");
    PQconninfoFree(parts);
    if (password_file && !file_read(password_file, PASSWORD_MAX_BYTES, &contents, &err))
        fatal("%s", err.message);
    return postgresql_open(str_from(url), str_trim(str_without_bom(buf_str(&contents))));
}

/* The lock lasts until we exit, and keeps any service from starting on the store meanwhile. */
static sqlite3 *open_source(const char *state_dir)
{
    struct stat owner;
    if (chdir(state_dir) < 0 || chdir("store") < 0 || stat(".", &owner) < 0 ||
        access(DATABASE_FILE, F_OK) < 0)
        fatal("cannot open the store in %s: %s", state_dir, strerror(errno));
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(owner.st_gid) < 0 || setuid(owner.st_uid) < 0))
        fatal("cannot become the store's owner: %s", strerror(errno));
    int presence = open(PRESENCE_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (presence < 0 || fcntl(presence, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
        fatal("cannot lock the store in %s: %s", state_dir,
              errno == EAGAIN ? "a service is using it, so stop that first" : strerror(errno));
    /* Without a write-ahead log the one file is the whole store, and can be renamed. */
    sqlite3 *source = NULL;
    if (sqlite_open_relative(DATABASE_FILE, &source) ||
        sqlite_set_up(source, "PRAGMA trusted_schema = OFF; PRAGMA journal_mode = DELETE"))
        fatal("cannot open the store in %s: %s", state_dir, sqlite3_errmsg(source));
    return source;
}

static sqlite3_stmt *select_from(sqlite3 *source, const char *sql)
{
    sqlite3_stmt *rows = NULL;
    if (sqlite3_prepare_v2(source, sql, -1, &rows, NULL) != SQLITE_OK ||
        sqlite3_column_count(rows) > COLUMNS_MAX)
        fatal("cannot read the SQLite store: %s", sqlite3_errmsg(source));
    return rows;
}

/* Frees `rows` at their end. */
static bool next_row(sqlite3_stmt *rows)
{
    int result = sqlite3_step(rows);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fatal("cannot read the SQLite store: %s", sqlite3_errstr(result));
    if (result == SQLITE_DONE)
        sqlite3_finalize(rows);
    return result == SQLITE_ROW;
}

/* A prepared statement is known by its text's address, so this text is never freed. */
#define SQL_WITH_NAME(...) ((const char *)must(sqlite3_mprintf(__VA_ARGS__)))

/* A Field cannot be null, so $1 has a bit for each column that is. */
static const char *insertion_into(const char *table, int column_count)
{
    AUTO_BUF Buf values = {0};
    for (int i = 0; i < column_count; i++)
        buf_printf(&values, "%sCASE WHEN ($1 & %lld) = 0 THEN $%d END", i ? ", " : "", 1LL << i, i + 2);
    return SQL_WITH_NAME("INSERT INTO \"%w\" VALUES (%.*s)", table, (int)values.len, values.ptr);
}

static void copy_row(sqlite3_stmt *rows, Database *target, const char *insertion)
{
    Field fields[COLUMNS_MAX + 1] = {0};
    int count = sqlite3_column_count(rows);
    for (int i = 0; i < count; i++) {
        fields[0].number |= (int64_t)(sqlite3_column_type(rows, i) == SQLITE_NULL) << i;
        if (str_is(str_from(sqlite3_column_decltype(rows, i)), "TEXT")) {
            Str text = {(const char *)sqlite3_column_text(rows, i), 0};
            text.len = (size_t)sqlite3_column_bytes(rows, i);
            fields[i + 1] = FIELD_TEXT(text);
        } else {
            fields[i + 1] = FIELD_NUMBER(sqlite3_column_int64(rows, i));
        }
    }
    database_query(target, insertion, fields, (size_t)count + 1);
}

static int64_t copy_table(sqlite3 *source, Database *target, const char *table)
{
    database_query(target, SQL_WITH_NAME("LOCK TABLE \"%w\"", table), NULL, 0);
    if (database_query(target, SQL_WITH_NAME("SELECT 1 FROM \"%w\" LIMIT 1", table), NULL, 0))
        fatal("the PostgreSQL store is not empty, so nothing was moved");
    char *selection = must(sqlite3_mprintf("SELECT * FROM \"%w\"", table));
    sqlite3_stmt *rows = select_from(source, selection);
    sqlite3_free(selection);
    bool has_position = str_is(str_from(sqlite3_column_name(rows, 0)), "position");
    const char *insertion = insertion_into(table, sqlite3_column_count(rows));
    int64_t count = 0;
    for (; next_row(rows); count++)
        copy_row(rows, target, insertion);
    if (has_position)
        database_query(
            target,
            SQL_WITH_NAME("SELECT setval(pg_get_serial_sequence(%Q, 'position'), MAX(position)) FROM \"%w\"",
                          table, table),
            NULL, 0);
    return count;
}

static void check_format(sqlite3 *source)
{
    sqlite3_stmt *format = select_from(source, "SELECT version FROM format");
    if (!next_row(format) || sqlite3_column_int64(format, 0) != database_format())
        fatal("the SQLite store's format is not this release's; start this release on it once, then move it");
    sqlite3_finalize(format);
}

int main(int argc, char **argv)
{
    static Database *target;
    const char *password_file = NULL;
    int first = options_parse(&usage, argc, argv, on_option, &password_file);
    if (argc - first != 2)
        options_refuse(&usage, "name the state folder and the database");
    target = open_target(argv[first + 1], password_file);
    sqlite3 *source = open_source(argv[first]);
    check_format(source);
    database_migrate(target);

    int64_t count = 0;
    database_begin(target);
    sqlite3_stmt *tables =
        select_from(source, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT "
                            "IN ('format', 'leases') AND name NOT LIKE 'sqlite%'");
    while (next_row(tables))
        count += copy_table(source, target, (const char *)sqlite3_column_text(tables, 0));
    sqlite3_close(source);
    Error err;
    if (database_commit(target, &err) != COMMIT_DONE)
        fatal("%s", err.message);
    if (rename(DATABASE_FILE, SET_ASIDE_FILE) < 0)
        fatal("the store is in PostgreSQL now, but " DATABASE_FILE " could not be set aside: %s",
              strerror(errno));
    printf("Moved %lld rows, and renamed " DATABASE_FILE " to " SET_ASIDE_FILE
           ". Start the service with --store.\n",
           (long long)count);
    return 0;
}
