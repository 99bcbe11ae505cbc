/* Opening a tenant's database, and holding it to its quota (declared in sql.h). Runs in the helper. */
#include "helper/sql.h"
#include "helper/tree.h"

#include "lib/files.h"
#include "lib/sqlite_open.h"

#include <errno.h>

#define HEAP_MAX_BYTES (128 * MIB)
/* Twice the size at which SQLite reuses it, when no reader is in the way. */
#define LOG_MAX_BYTES (8 * MIB)

static int ask_number(sqlite3 *connection, const char *sql, int64_t *number)
{
    AUTO_STATEMENT sqlite3_stmt *prepared = NULL;
    int result = sqlite3_prepare_v2(connection, sql, -1, &prepared, NULL);
    if (result != SQLITE_OK || (result = sqlite3_step(prepared)) != SQLITE_ROW)
        return result;
    *number = sqlite3_column_int64(prepared, 0);
    return SQLITE_OK;
}

static bool has_only_plain_files(const char *name)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *path = text_format("%s%s", name, suffixes[i]);
        struct stat entry;
        if (lstat(path, &entry) == 0 && !tree_is_plain(&entry))
            return false;
    }
    return true;
}

static void refuse_call(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    sqlite3_result_error(context, "the functions of SQLite's extensions are not available", -1);
}

/* A row of PRAGMA function_list: name, builtin, type, encoding, count of arguments. */
typedef struct {
    char name[64];
    int argument_count;
} Function;

static int note_if_added(void *functions, int count, char **row, char **names)
{
    (void)count, (void)names;
    Function function = {.argument_count = (int)strtol(row[4], NULL, 10)};
    if (strcmp(row[1], "0") == 0 && str_to_c(str_from(row[0]), function.name, sizeof function.name))
        buf_add_bytes(functions, &function, sizeof function);
    return ((Buf *)functions)->failed;
}

/*
 * Extensions' functions trade in pointers: fts3_tokenizer takes one from a bound parameter whatever the
 * configuration says, and others point to the modules that are dropped here.
 */
static int drop_extensions(sqlite3 *connection)
{
    AUTO_BUF Buf added = {0};
    int result = sqlite3_exec(connection, "PRAGMA function_list", note_if_added, &added, NULL);
    const Function *functions = (const Function *)added.ptr;
    for (size_t i = 0; result == SQLITE_OK && i < added.len / sizeof *functions; i++)
        if (strncmp(functions[i].name, "json", strlen("json")) != 0) /* An extension before SQLite 3.38. */
            result = sqlite3_create_function(connection, functions[i].name, functions[i].argument_count,
                                             SQLITE_UTF8, NULL, refuse_call, NULL, NULL);
    return result ? result
                  : sqlite3_drop_modules(connection, (const char *[]){"json_each", "json_tree", NULL});
}

static void restrict_connection(sqlite3 *connection)
{
    sqlite3_hard_heap_limit64(HEAP_MAX_BYTES);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, CALL_MAX_BYTES);
    if (sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) ||
        sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL) ||
        drop_extensions(connection))
        fatal("cannot restrict SQLite: %s", sqlite3_errmsg(connection));
}

/*
 * The operator's own file keeps its format, and SQLite's way of erasing. In ours, auto_vacuum gives the room
 * of deleted rows back to the quota. A write-ahead log needs shared memory, which hosts cannot share. A
 * statement keeps in memory the old content of each page that it writes, so zeroing freed pages would leave a
 * large table undroppable.
 */
static int set_up(const Layout *layout)
{
    sqlite3 *connection = layout->connection;
    int64_t pages = 0;
    int result = sqlite_set_up(connection, "PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY");
    if (result || layout->is_operators || (result = ask_number(connection, "PRAGMA page_count", &pages)))
        return result;
    if (pages == 0 && (result = sqlite_set_up(connection, "PRAGMA auto_vacuum = FULL")))
        return result;
    return sqlite_set_up(connection, layout->is_shared
                                         ? "PRAGMA secure_delete = FAST; PRAGMA journal_mode = DELETE"
                                         : "PRAGMA secure_delete = FAST; PRAGMA journal_mode = WAL");
}

/* NULL, with errno set, on failure. */
static sqlite3 *open_restricted(const char *name)
{
    sqlite3 *connection = NULL;
    if (!has_only_plain_files(name))
        return NULL;
    if (sqlite_open_relative(name, &connection) != SQLITE_OK) {
        int cause = sqlite3_system_errno(connection);
        sqlite3_close(connection);
        errno = cause;
        return NULL;
    }
    restrict_connection(connection);
    return connection;
}

int sql_connect(Layout *layout)
{
    if (!layout->connection && !(layout->connection = open_restricted(layout->database)))
        return SQLITE_CANTOPEN;
    int result = layout->is_set_up ? SQLITE_OK : set_up(layout);
    layout->is_set_up = result == SQLITE_OK;
    return result;
}

static int64_t size_of(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 ? file.st_size : 0;
}

static int count_pages(sqlite3 *connection, int64_t *pages, int64_t *page_bytes)
{
    int result = ask_number(connection, "PRAGMA page_count", pages);
    return result ? result : ask_number(connection, "PRAGMA page_size", page_bytes);
}

/* The file alone may lag behind its write-ahead log, so SQLite is asked if it can be. */
int64_t sql_bytes(Layout *layout)
{
    int64_t pages = 0;
    int64_t page_bytes = 0;
    int64_t file_bytes = size_of(layout->database);
    bool is_known = file_bytes && sql_connect(layout) == SQLITE_OK &&
                    count_pages(layout->connection, &pages, &page_bytes) == SQLITE_OK;
    return is_known ? pages * page_bytes : file_bytes;
}

int sql_trim_log(sqlite3 *database)
{
    return size_of(sqlite3_filename_wal(sqlite3_db_filename(database, "main"))) > (int64_t)LOG_MAX_BYTES
               ? sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL)
               : SQLITE_OK;
}

/* A write waits for the log to be trimmed, or overlapping readers could make it grow without end. */
int sql_begin(const Task *task, sqlite3 *database)
{
    if (task->verb == SQL_QUERY)
        return sqlite3_exec(database, "BEGIN; SELECT 1 FROM sqlite_master LIMIT 0", NULL, NULL, NULL);
    int64_t pages = 0;
    int64_t page_bytes = 1;
    int result = sql_trim_log(database);
    if (result ||
        (result = sqlite3_exec(database, "BEGIN IMMEDIATE; SELECT 1 FROM sqlite_master LIMIT 0", NULL, NULL,
                               NULL)) ||
        (result = count_pages(database, &pages, &page_bytes)))
        return result;
    pages = min_i64(pages + max_i64(task->room_bytes, 0) / page_bytes, INT32_MAX / 2);
    AUTO_FREE char *limit = text_format("PRAGMA max_page_count = %lld", (long long)max_i64(pages, 1));
    return ask_number(database, limit, &pages);
}
