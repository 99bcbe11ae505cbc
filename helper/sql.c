/*
 * The sqlite adapter. Runs in the helper, on a tenant's SQL. What a statement may do is decided by SQLite's
 * authorizer, from its parse and not from its text. Each statement commits by itself, and none can leave
 * anything on the connection for the next run to find.
 */
#include "helper/helper.h"

#include "lib/sqlite_open.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define FILE_NAME "tenant.db"

enum { PAGE_BYTES = 4096, DEFAULT_TIMEOUT_S = 5, STEPS_BETWEEN_CLOCK_READS = 1000 };

static sqlite3 *database;

typedef struct {
    const Task *task;
    int64_t deadline_ms;
    bool changes_schema;
    Error refusal; /* Its code is set if the authorizer refused. */
} Statement;

/* The actions that are allowed, and which of the authorizer's two arguments names a table. */
static const struct {
    int action;
    int table_argument;
    bool changes_schema;
} allowed_actions[] = {
    {SQLITE_SELECT, 0, false},        {SQLITE_FUNCTION, 0, false},    {SQLITE_RECURSIVE, 0, false},
    {SQLITE_READ, 1, false},          {SQLITE_INSERT, 1, false},      {SQLITE_UPDATE, 1, false},
    {SQLITE_DELETE, 1, false},        {SQLITE_CREATE_TABLE, 1, true}, {SQLITE_DROP_TABLE, 1, true},
    {SQLITE_ALTER_TABLE, 2, true},    {SQLITE_CREATE_INDEX, 2, true}, {SQLITE_DROP_INDEX, 2, true},
    {SQLITE_REINDEX, 0, true},        {SQLITE_CREATE_VIEW, 1, true},  {SQLITE_DROP_VIEW, 1, true},
    {SQLITE_CREATE_TRIGGER, 2, true}, {SQLITE_DROP_TRIGGER, 2, true}, {SQLITE_ANALYZE, 1, true},
};

static bool describes_schema(const char *pragma)
{
    static const char *const names[] = {"table_info", "table_xinfo", "index_list", "index_info",
                                        "foreign_key_list"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(pragma, names[i]) == 0)
            return true;
    return false;
}

static int authorize(void *context, int action, const char *first, const char *second, const char *schema,
                     const char *trigger)
{
    (void)trigger;
    Statement *statement = context;
    if (action == SQLITE_PRAGMA && describes_schema(first))
        return SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(allowed_actions); i++) {
        if (allowed_actions[i].action != action ||
            (allowed_actions[i].changes_schema && schema && strcmp(schema, "main") != 0))
            continue;
        const char *table = (const char *[]){NULL, first, second}[allowed_actions[i].table_argument];
        statement->changes_schema |= allowed_actions[i].changes_schema;
        if (!table || strncasecmp(table, "sqlite_", strlen("sqlite_")) == 0 ||
            task_lists(statement->task, "allow_tables", table))
            return SQLITE_OK;
        error_set(&statement->refusal, ERR_ADAPTER, "sqlite table blocked by allowlist: %s", table);
        return SQLITE_DENY;
    }
    error_set(&statement->refusal, ERR_ADAPTER,
              "sqlite statement refused: ATTACH, PRAGMA, transactions, and temporary and virtual tables are "
              "not available");
    return SQLITE_DENY;
}

static int is_past_deadline(void *statement)
{
    return now_ms() > ((Statement *)statement)->deadline_ms;
}

static void open_database(void)
{
    sqlite3_hard_heap_limit64(128 * MIB);
    /* With auto_vacuum, deleting rows gives their room back to the quota. */
    database = sqlite_open_here(FILE_NAME, "PRAGMA auto_vacuum = FULL; PRAGMA journal_size_limit = 4000000");
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, CALL_MAX_BYTES);
    if (sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) ||
        sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL) ||
        sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL) ||
        sqlite3_drop_modules(database, (const char *[]){"json_each", "json_tree", NULL}))
        fatal("cannot restrict SQLite");
}

static void finalize(sqlite3_stmt **prepared)
{
    sqlite3_finalize(*prepared);
}

static int64_t ask_pragma(const char *sql)
{
    CLEANUP(finalize) sqlite3_stmt *prepared = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &prepared, NULL) != SQLITE_OK ||
        sqlite3_step(prepared) != SQLITE_ROW)
        fatal("cannot read the tenant's database: %s", sqlite3_errmsg(database));
    return sqlite3_column_int64(prepared, 0);
}

int64_t sql_bytes(void)
{
    struct stat file;
    if (database)
        return ask_pragma("PRAGMA page_count") * PAGE_BYTES;
    return stat(FILE_NAME, &file) == 0 ? file.st_size : 0;
}

static int bind_value(sqlite3_stmt *prepared, int index, Value value)
{
    switch (value.type) {
    case VALUE_NULL:
        return sqlite3_bind_null(prepared, index);
    case VALUE_BOOL:
    case VALUE_INT:
        return sqlite3_bind_int64(prepared, index, value.type == VALUE_BOOL ? value.boolean : value.integer);
    case VALUE_FLOAT:
        return sqlite3_bind_double(prepared, index, value.real);
    case VALUE_STRING:
        return sqlite3_bind_text64(prepared, index, value_str(value).ptr, value.len, SQLITE_STATIC,
                                   SQLITE_UTF8);
    default:
        return SQLITE_MISMATCH;
    }
}

/* A list for `?`, or an object for `:name`. Every parameter must be given. */
static bool bind_all(sqlite3_stmt *prepared, Value given)
{
    int count = sqlite3_bind_parameter_count(prepared);
    bool ok = given.type == VALUE_MAP ||
              ((given.type == VALUE_LIST || given.type == VALUE_NULL) && list_len(given) == (size_t)count);
    for (int i = 1; ok && i <= count; i++) {
        const Value *named = map_find(given, str_skip(str_from(sqlite3_bind_parameter_name(prepared, i)), 1));
        ok = (named || given.type == VALUE_LIST) &&
             bind_value(prepared, i, named ? *named : list_at(given, (size_t)i - 1)) == SQLITE_OK;
    }
    return ok;
}

static Value column_value(Heap *heap, sqlite3_stmt *prepared, int column)
{
    switch (sqlite3_column_type(prepared, column)) {
    case SQLITE_INTEGER:
        return value_int(sqlite3_column_int64(prepared, column));
    case SQLITE_FLOAT:
        return value_float(sqlite3_column_double(prepared, column));
    case SQLITE_NULL:
        return value_null();
    default: {
        const char *text = (const char *)sqlite3_column_text(prepared, column);
        return value_string(heap, (Str){text, (size_t)sqlite3_column_bytes(prepared, column)});
    }
    }
}

static CallStatus fail_from_sqlite(const Statement *statement)
{
    int code = sqlite3_errcode(database);
    if (statement->refusal.code)
        return task_fail(statement->task, CALL_DENIED, "%s", statement->refusal.message);
    if (code == SQLITE_FULL)
        return task_fail(statement->task, CALL_OVER_QUOTA,
                         "sqlite error: storage quota exceeded, or the disk is full");
    return task_fail(statement->task, CALL_FAILED, "sqlite error: %s",
                     code == SQLITE_INTERRUPT ? "the statement timed out" : sqlite3_errmsg(database));
}

static CallStatus collect_rows(const Statement *statement, sqlite3_stmt *prepared)
{
    const Task *task = statement->task;
    Heap *heap = task->heap;
    Value names = value_list(heap, 0);
    Value rows = value_list(heap, 0);
    for (int i = 0; i < sqlite3_column_count(prepared); i++)
        names = list_append(heap, names, value_string(heap, str_from(sqlite3_column_name(prepared, i))));
    int result = SQLITE_DONE;
    while (!heap->budget->spent && (result = sqlite3_step(prepared)) == SQLITE_ROW) {
        Value row = value_map(heap, list_len(names));
        for (int i = 0; i < (int)list_len(names); i++) {
            if (sqlite3_column_type(prepared, i) == SQLITE_BLOB)
                return task_fail(task, CALL_FAILED,
                                 "sqlite error: JSON cannot hold a BLOB; select hex() of it");
            map_set(heap, row, list_at(names, (size_t)i), column_value(heap, prepared, i));
        }
        rows = list_append(heap, rows, row);
    }
    return result == SQLITE_DONE || heap->budget->spent ? task_succeed(task, rows)
                                                        : fail_from_sqlite(statement);
}

static CallStatus execute(const Statement *statement, sqlite3_stmt *prepared)
{
    int result = SQLITE_ROW;
    sqlite3_set_last_insert_rowid(database, 0);
    while (result == SQLITE_ROW)
        result = sqlite3_step(prepared);
    if (result != SQLITE_DONE)
        return fail_from_sqlite(statement);
    bool counts = !statement->changes_schema && !sqlite3_stmt_readonly(prepared);
    buf_printf(statement->task->reply, "{\"rows_affected\":%d,\"lastrowid\":%lld}",
               counts ? sqlite3_changes(database) : -1, sqlite3_last_insert_rowid(database));
    return CALL_OK;
}

static CallStatus run(Statement *statement, Str sql)
{
    const Task *task = statement->task;
    CLEANUP(finalize) sqlite3_stmt *prepared = NULL;
    CLEANUP(finalize) sqlite3_stmt *second = NULL;
    const char *rest = NULL;
    if (sqlite3_prepare_v2(database, sql.ptr, (int)sql.len, &prepared, &rest) != SQLITE_OK)
        return fail_from_sqlite(statement);
    if (!prepared || memchr(sql.ptr, '\0', sql.len) ||
        sqlite3_prepare_v2(database, rest, (int)(sql.ptr + sql.len - rest), &second, NULL) != SQLITE_OK ||
        second)
        return task_fail(task, CALL_BAD_ARGUMENTS, "sqlite takes one statement at a time");
    if (!bind_all(prepared, list_at(task->args, 1)))
        return task_fail(
            task, CALL_BAD_ARGUMENTS,
            "sqlite params must give a number, text, bool or null for each of the statement's %d parameters",
            sqlite3_bind_parameter_count(prepared));
    if (task->verb == SQL_EXECUTE)
        return execute(statement, prepared);
    if (!sqlite3_stmt_readonly(prepared) || sqlite3_column_count(prepared) == 0)
        return task_fail(task, CALL_DENIED, "sqlite query target requires SELECT statement");
    return collect_rows(statement, prepared);
}

CallStatus sql_serve(const Task *task)
{
    if (task->verb == SQL_EXECUTE && !task_permits(task, "allow_write"))
        return task_fail(task, CALL_DENIED, "sqlite write blocked: allow_write is false");
    if (!database)
        open_database();
    char limit[64];
    snprintf(limit, sizeof limit, "PRAGMA max_page_count = %lld",
             (long long)min_i64(max_i64((sql_bytes() + task->room_bytes) / PAGE_BYTES, 1), INT32_MAX));
    ask_pragma(limit);

    double timeout_ms = fmin(task_amount(task, "timeout_s", DEFAULT_TIMEOUT_S) * 1000, INT32_MAX);
    Statement statement = {
        .task = task, .deadline_ms = min_i64(task->deadline_ms, now_ms() + (int64_t)fmax(timeout_ms, 0))};
    sqlite3_set_authorizer(database, authorize, &statement);
    sqlite3_progress_handler(database, STEPS_BETWEEN_CLOCK_READS, is_past_deadline, &statement);
    CallStatus status = run(&statement, value_str(list_at(task->args, 0)));
    sqlite3_set_authorizer(database, NULL, NULL);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    return status;
}
