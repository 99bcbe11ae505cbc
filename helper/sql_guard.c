/*
 * What a tenant's statement may do (declared in sql.h). Runs in the helper. It is judged by what SQLite makes
 * of it, never by its text, so quoting, views and triggers hide nothing.
 */
#include "helper/sql.h"

#include "lib/files.h"

enum { SCHEMA_PAGE = 1 };

/* The actions that are allowed, and which of the authorizer's two arguments names a table that it changes. */
static const struct Action {
    int action;
    int table_argument;
    bool changes_schema;
} allowed_actions[] = {
    {SQLITE_SELECT, 0, false},        {SQLITE_FUNCTION, 0, false},    {SQLITE_RECURSIVE, 0, false},
    {SQLITE_READ, 0, false},          {SQLITE_INSERT, 1, false},      {SQLITE_UPDATE, 1, false},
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
        if (str_is_nocase(str_from(pragma), names[i]))
            return true;
    return false;
}

static bool has_list(const Guard *guard)
{
    return list_len(map_get(guard->task->options, STR("allow_tables"))) > 0;
}

static bool is_listed(Guard *guard, const char *table)
{
    return task_lists(guard->task, "allow_tables", table) ||
           error_set(&guard->refusal, ERR_ADAPTER, "sqlite table blocked by allowlist: %s", table);
}

static bool is_sqlites_own(const char *table)
{
    return table && strncasecmp(table, "sqlite_", strlen("sqlite_")) == 0;
}

/* SQLite names its own tables when it changes the schema, and itself refuses writes to sqlite_master. */
static bool may_name(Guard *guard, const char *table)
{
    return (is_sqlites_own(table) && (guard->changes_schema || strcmp(table, "sqlite_master") == 0)) ||
           is_listed(guard, table);
}

static bool permits(Guard *guard, int action, const char *first, const char *second, const char *schema)
{
    /* SQLite itself runs quick_check, to hold a table's rows to a new column's constraints. */
    if (action == SQLITE_PRAGMA &&
        (describes_schema(first) || (guard->alters_table && str_is(str_from(first), "quick_check"))))
        return !second || is_listed(guard, second);
    const struct Action *row = allowed_actions;
    while (row < allowed_actions + COUNT_OF(allowed_actions) && row->action != action)
        row++;
    bool is_temporary = action == SQLITE_INSERT && schema && strcmp(schema, "main") != 0;
    if (row == allowed_actions + COUNT_OF(allowed_actions) || is_temporary)
        return error_set(&guard->refusal, ERR_ADAPTER,
                         "sqlite statement refused: ATTACH, PRAGMA, transactions, and temporary and virtual "
                         "tables are not available");
    /* Its body is checked only when it fires, which may be in a run that has no list. */
    if (action == SQLITE_CREATE_TRIGGER && has_list(guard))
        return error_set(&guard->refusal, ERR_ADAPTER,
                         "sqlite triggers cannot be created under allow_tables");
    guard->changes_schema |= row->changes_schema;
    guard->changes_rows |= row->table_argument && !row->changes_schema;
    guard->alters_table |= action == SQLITE_ALTER_TABLE;
    guard->creates_table |= action == SQLITE_CREATE_TABLE && !is_sqlites_own(first);
    bool reads_sqlites_own = action == SQLITE_READ && is_sqlites_own(first);
    const char *table =
        (const char *[]){reads_sqlites_own ? first : NULL, first, second}[row->table_argument];
    return !table || may_name(guard, table);
}

int sql_authorize(void *context, int action, const char *first, const char *second, const char *schema,
                  const char *trigger)
{
    (void)trigger;
    return permits(context, action, first, second, schema) ? SQLITE_OK : SQLITE_DENY;
}

/* The table that a root page belongs to, or "". It lasts until `lookup` is next used. */
static const char *table_at(sqlite3_stmt *lookup, int64_t page)
{
    if (page == SCHEMA_PAGE)
        return "sqlite_master";
    sqlite3_reset(lookup);
    sqlite3_bind_int64(lookup, 1, page);
    return str_from(sqlite3_step(lookup) == SQLITE_ROW ? (const char *)sqlite3_column_text(lookup, 0) : NULL)
        .ptr;
}

/* AUTOINCREMENT reads sqlite_sequence and writes it back, so a read beyond the writes is the tenant's. */
static bool opens_listed_tables(Guard *guard, sqlite3_stmt *program, sqlite3_stmt *lookup)
{
    enum { OPCODE = 1, ROOT_PAGE = 3, SCHEMA = 4 }; /* Columns of EXPLAIN. */
    int sequence_reads = 0;
    int result = SQLITE_ROW;
    while ((result = sqlite3_step(program)) == SQLITE_ROW) {
        Str opcode = str_from((const char *)sqlite3_column_text(program, OPCODE));
        bool reads = str_is(opcode, "OpenRead") || str_is(opcode, "ReopenIdx");
        if (!(reads || str_is(opcode, "OpenWrite")) || sqlite3_column_int(program, SCHEMA) != 0)
            continue;
        const char *table = table_at(lookup, sqlite3_column_int64(program, ROOT_PAGE));
        bool is_bookkeeping = is_sqlites_own(table) && guard->changes_schema && !guard->creates_table;
        if (!guard->changes_schema && strcmp(table, "sqlite_sequence") == 0)
            sequence_reads += reads ? 1 : -1;
        else if (reads && !is_bookkeeping && !is_listed(guard, table))
            return false;
    }
    if (result != SQLITE_DONE)
        return error_set(&guard->refusal, ERR_ADAPTER, "sqlite error: %s", sqlite3_errstr(result));
    return sequence_reads <= 0 || is_listed(guard, "sqlite_sequence");
}

/*
 * The authorizer is not told of columns that are read through USING or NATURAL, nor of a table that is copied
 * whole by INSERT … SELECT *. So reads are taken from the program instead: every b-tree that it opens.
 */
bool sql_reads_listed_tables(Guard *guard, sqlite3_stmt *prepared)
{
    if (!has_list(guard))
        return true;
    sqlite3 *database = sqlite3_db_handle(prepared);
    AUTO_FREE char *explain = text_format("EXPLAIN %s", sqlite3_sql(prepared));
    AUTO_STATEMENT sqlite3_stmt *program = NULL;
    AUTO_STATEMENT sqlite3_stmt *lookup = NULL;
    if (sqlite3_prepare_v2(database, explain, -1, &program, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(database, "SELECT tbl_name FROM sqlite_master WHERE rootpage = ?", -1, &lookup,
                           NULL))
        return error_set(&guard->refusal, ERR_ADAPTER,
                         "sqlite cannot check this statement against allow_tables");
    return opens_listed_tables(guard, program, lookup);
}
