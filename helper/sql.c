/*
 * The sqlite adapter. Runs in the helper, on a tenant's SQL. Each statement has a transaction to itself, so
 * it takes effect whole or not at all, and none can leave anything on the connection for the next run.
 */
#include "helper/sql.h"

#include "lib/sqlite_open.h"

#include <errno.h>

enum { STEPS_BETWEEN_CLOCK_READS = 1000, EXPLAINS_BYTECODE = 1 };

static int is_past_deadline(void *task)
{
    return now_ms() > ((const Task *)task)->deadline_ms;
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

/* SQLITE_FULL stands for a full disk and for max_page_count alike. Only the disk leaves an errno. */
static CallStatus fail_from_sqlite(const Guard *guard, sqlite3 *database)
{
    const Task *task = guard->task;
    int code = sqlite3_errcode(database);
    if (guard->refusal.code)
        return task_fail(task, CALL_DENIED, "%s", guard->refusal.message);
    if ((code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN) &&
        (errno == ENOSPC || errno == EDQUOT))
        return task_fail_from_errno(task, "sqlite");
    if (code == SQLITE_FULL)
        return task_fail_over_quota(task);
    return task_fail(task, CALL_FAILED, "sqlite error: %s",
                     code == SQLITE_INTERRUPT ? "the statement timed out"
                     : code == SQLITE_NOMEM   ? "the statement needs more than 128 MiB of memory"
                                              : sqlite3_errmsg(database));
}

static bool write_column(Buf *out, sqlite3_stmt *prepared, int column)
{
    Error err;
    int type = sqlite3_column_type(prepared, column);
    buf_add_c(out, column ? "," : "");
    json_write_string(out, str_from(sqlite3_column_name(prepared, column)));
    buf_add_char(out, ':');
    if (type == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_column_text(prepared, column);
        json_write_string(out, (Str){text, text ? (size_t)sqlite3_column_bytes(prepared, column) : 0});
        out->failed |= !text;
        return true;
    }
    Value value = type == SQLITE_INTEGER ? value_int(sqlite3_column_int64(prepared, column))
                  : type == SQLITE_FLOAT ? value_float(sqlite3_column_double(prepared, column))
                                         : value_null();
    out->failed |= !json_write(out, value, JSON_NON_FINITE, &err);
    return type != SQLITE_BLOB;
}

static CallStatus query(const Guard *guard, sqlite3_stmt *prepared)
{
    const Task *task = guard->task;
    if (!sqlite3_stmt_readonly(prepared) || sqlite3_column_count(prepared) == 0)
        return task_fail(task, CALL_DENIED, "sqlite query target requires SELECT statement");
    int result = SQLITE_ROW;
    buf_add_char(task->reply, '[');
    while (task_has_room_to_reply(task) && (result = sqlite3_step(prepared)) == SQLITE_ROW) {
        buf_add_c(task->reply, task->reply->len > 1 ? ",{" : "{");
        for (int i = 0; i < sqlite3_column_count(prepared) && task_has_room_to_reply(task); i++)
            if (!write_column(task->reply, prepared, i))
                return task_fail(task, CALL_FAILED,
                                 "sqlite error: JSON cannot hold a BLOB; select hex() of it");
        buf_add_char(task->reply, '}');
    }
    return result == SQLITE_DONE || result == SQLITE_ROW
               ? task_answer(task, "]")
               : fail_from_sqlite(guard, sqlite3_db_handle(prepared));
}

static CallStatus execute(const Guard *guard, sqlite3_stmt *prepared)
{
    sqlite3 *database = sqlite3_db_handle(prepared);
    int result = SQLITE_ROW;
    while (result == SQLITE_ROW)
        result = sqlite3_step(prepared);
    if (result != SQLITE_DONE)
        return fail_from_sqlite(guard, database);
    /* After any other kind of statement, sqlite3_changes still has an earlier one's count. */
    bool counts = guard->changes_rows && !guard->changes_schema && !sqlite3_stmt_readonly(prepared) &&
                  !sqlite3_stmt_isexplain(prepared);
    buf_printf(guard->task->reply, "{\"rows_affected\":%d,\"lastrowid\":%lld}",
               counts ? sqlite3_changes(database) : -1, sqlite3_last_insert_rowid(database));
    return CALL_OK;
}

static CallStatus run(Guard *guard, sqlite3 *database, Str sql)
{
    const Task *task = guard->task;
    AUTO_STATEMENT sqlite3_stmt *prepared = NULL;
    AUTO_STATEMENT sqlite3_stmt *second = NULL;
    const char *rest = NULL;
    if (sqlite3_prepare_v2(database, sql.ptr, (int)sql.len, &prepared, &rest) != SQLITE_OK)
        return fail_from_sqlite(guard, database);
    if (!prepared || memchr(sql.ptr, '\0', sql.len) ||
        sqlite3_prepare_v2(database, rest, (int)(sql.ptr + sql.len - rest), &second, NULL) != SQLITE_OK ||
        second)
        return task_fail(task, CALL_BAD_ARGUMENTS, "sqlite takes the text of one statement at a time");
    if (sqlite3_stmt_isexplain(prepared) == EXPLAINS_BYTECODE) /* It would show the helper's addresses. */
        return task_fail(task, CALL_DENIED, "sqlite statement refused: use EXPLAIN QUERY PLAN, not EXPLAIN");
    if (!sql_reads_listed_tables(guard, prepared))
        return fail_from_sqlite(guard, database);
    if (!bind_all(prepared, list_at(task->args, 1)))
        return task_fail(
            task, CALL_BAD_ARGUMENTS,
            "sqlite params must give a number, text, bool or null for each of the statement's %d parameters",
            sqlite3_bind_parameter_count(prepared));
    return task->verb == SQL_EXECUTE ? execute(guard, prepared) : query(guard, prepared);
}

static CallStatus run_guarded(Guard *guard, Task *task, sqlite3 *database)
{
    sqlite3_set_last_insert_rowid(database, 0);
    sqlite3_set_authorizer(database, sql_authorize, guard);
    sqlite3_progress_handler(database, STEPS_BETWEEN_CLOCK_READS, is_past_deadline, task);
    errno = 0;
    CallStatus status = run(guard, database, value_str(list_at(task->args, 0)));
    sqlite3_set_authorizer(database, NULL, NULL);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    if (status == CALL_OK && sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail_from_sqlite(guard, database);
    return status;
}

CallStatus sql_serve(Task *task)
{
    if (!task->layout->database)
        return task_fail(task, CALL_DENIED, "this helper serves no SQL");
    if (task->verb == SQL_EXECUTE && !task_permits(task, "allow_write"))
        return task_fail(task, CALL_DENIED, "sqlite write blocked: allow_write is false");
    Guard guard = {.task = task};
    errno = 0;
    int result = sql_connect(task->layout);
    sqlite3 *database = task->layout->connection;
    if (result != SQLITE_OK)
        return database ? fail_from_sqlite(&guard, database)
                        : task_fail_from_errno(task, "opening the database");
    sqlite3_busy_timeout(database, (int)min_i64(max_i64(task->deadline_ms - now_ms(), 1), INT32_MAX));
    CallStatus status = sql_begin(task, database) == SQLITE_OK ? run_guarded(&guard, task, database)
                                                               : fail_from_sqlite(&guard, database);
    if (!sqlite3_get_autocommit(database) &&
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        fatal("cannot end a transaction: %s", sqlite3_errmsg(database));
    sqlite3_busy_timeout(database, 0);
    if (task->verb == SQL_EXECUTE)
        sql_trim_log(database);
    sqlite3_busy_timeout(database, LOCK_WAIT_MS);
    return status;
}
