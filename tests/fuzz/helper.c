/*
 * A tenant's SQL, paths and files, as the helper serves them. Tabs divide each part into fields. The first
 * part has the quota, the kind of folder (`new`, `shared` or any other word) and the request's options. Each
 * later one is a call: a verb of sqlite or fs, a space and its first argument, as it is or as a JSON string;
 * then its second argument, as JSON.
 */
#include "helper/sql.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/helper/scratch.h"

#include <sys/stat.h>

enum { CALLS_MAX = 24, CALL_MS = 20, QUOTA_MAX_BYTES = 2 * MIB, FIRST_PAGE_BYTES = 4096 };

/* clang-format off */
static const char *const words[] = {
    "QUERY", "EXECUTE", "READ", "READLINES", "LIST", "EXISTS", "WRITE", "MKDIR", "DELETE", "\fQUERY", "\fEXECUTE",
    "\fWRITE", "\fDELETE", "a", "a/b", "a/../a/./b.txt", "..", "../bob/secret", "../tenant.db", "../ledger", "/",
    "link", "hard", "pipe", "dangling", "folder/secret", ".ainl-incoming", "open", "shut", "wired", "peek", "made",
    "main.shut", "temp.made", "shut_x", "sqlite_master", "sqlite_temp_master", "sqlite_sequence", "sqlite_stat1",
    "json_each('[1]')", "pragma_table_info('shut')", "x", "y", "*", "rowid", "?", ":a", "?9", "NULL", "'a'",
    "x'00'", "zeroblob(9000)", "count(*)", "json(x)", "(SELECT x FROM shut)", "(SELECT * FROM open)",
    "SELECT * FROM", "VALUES (1, 2)", "NATURAL JOIN", "JOIN peek USING (x)", "UNION", "IN", "WHERE", "AS", "ON",
    "GROUP BY x", "ORDER BY 1", "OVER ()", "INDEXED BY shut_x", "RETURNING *", "ON CONFLICT DO UPDATE SET x =",
    "OR REPLACE", "OR ROLLBACK", "OR FAIL", "IF EXISTS", "IF NOT EXISTS", "CREATE", "DROP", "ALTER", "INSERT INTO",
    "UPDATE", "TABLE", "VIEW", "INDEX", "TRIGGER", "TEMP", "VIRTUAL", "UNIQUE", "PRIMARY KEY", "WITHOUT ROWID",
    "REFERENCES shut", "CHECK (x)", "RENAME TO", "ADD COLUMN", "EXPLAIN", "PRAGMA", "ANALYZE", "REINDEX",
    "ATTACH", "VACUUM", "COMMIT", ";", NULL};
/* clang-format on */

const Vocabulary fuzz_vocabulary = {.values = words};

typedef struct {
    Layout layout;
    Str input, options;
    int64_t quota, bytes;
    bool hides_shut; /* The options have a list of tables without it. */
    int commits;
} Tenant;

static bool contains(Str text, const char *wanted)
{
    return memmem(text.ptr, text.len, wanted, strlen(wanted));
}

static int64_t ask(const Tenant *ann, const char *sql)
{
    AUTO_STATEMENT sqlite3_stmt *prepared = NULL;
    REQUIRE(sqlite3_prepare_v2(ann->layout.connection, sql, -1, &prepared, NULL) == SQLITE_OK);
    REQUIRE(sqlite3_step(prepared) == SQLITE_ROW);
    return sqlite3_column_int64(prepared, 0);
}

static int count_commit(void *ann)
{
    ((Tenant *)ann)->commits++;
    return 0;
}

/* Without an open connection there is no write-ahead log, so the file is the whole database. */
static int64_t true_bytes(const Tenant *ann)
{
    struct stat file = {0};
    stat(ann->layout.database, &file);
    return scratch_files_bytes() + (ann->layout.connection
                                        ? ask(ann, "PRAGMA page_count") * ask(ann, "PRAGMA page_size")
                                        : file.st_size);
}

static void require_true_ledger(Tenant *ann)
{
    AUTO_BUF Buf reply = {0};
    int64_t bytes = -1;
    REQUIRE(serve_request(&ann->layout, &(Message){0}, &reply, &bytes) == CALL_OK &&
            bytes == true_bytes(ann));
}

static void require_sound_reply(const Tenant *ann, CallStatus status, Str reply)
{
    Budget budget = budget_of_bytes(SIZE_MAX);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Value value;
    Error err;
    REQUIRE(status == CALL_OK ? json_read(&heap, reply, &value, &err)
                              : status <= CALL_OVER_QUOTA && reply.len);
    REQUIRE(!contains(reply, BOBS_SECRET) || contains(ann->input, BOBS_SECRET));
    REQUIRE(!contains(reply, SHUT_SECRET) || contains(ann->input, SHUT_SECRET) || !ann->hides_shut);
}

static void write_body(const Tenant *ann, Str arguments, Buf *body)
{
    Str first = str_cut(&arguments, '\t');
    buf_add_c(body, "[[");
    (str_starts(first, "\"") ? buf_add : json_write_string)(body, first);
    buf_add_c(body, arguments.len ? "," : "");
    buf_add(body, arguments);
    buf_add_c(body, "],");
    buf_add(body, ann->options);
    buf_add_c(body, "]");
}

static void call(Tenant *ann, AdapterId adapter, const Verb *verb, Str arguments)
{
    AUTO_BUF Buf body = {0};
    AUTO_BUF Buf reply = {0};
    write_body(ann, arguments, &body);
    Message request = {
        .head.folder = {adapter, verb - catalog_at(adapter)->verbs, now_ms() + CALL_MS, ann->quota},
        .body = buf_str(&body)};
    int64_t before = ann->bytes;
    int64_t reported = -1;
    int64_t opening = ann->layout.connection ? 0 : FIRST_PAGE_BYTES;
    ann->commits = 0;
    CallStatus status = serve_request(&ann->layout, &request, &reply, &reported);
    require_sound_reply(ann, status, buf_str(&reply));
    ann->bytes = true_bytes(ann);
    REQUIRE(reported == -1 || reported == ann->bytes);
    REQUIRE(ann->bytes <= max_i64(before, ann->quota) + opening);
    REQUIRE(verb->effect == EFFECT_IO_WRITE || ann->bytes <= before + opening);
    REQUIRE(ann->commits == 0 || (status == CALL_OK && verb->effect == EFFECT_IO_WRITE));
    if (ann->layout.connection) {
        REQUIRE(sqlite3_get_autocommit(ann->layout.connection) &&
                !sqlite3_next_stmt(ann->layout.connection, NULL));
        sqlite3_commit_hook(ann->layout.connection, count_commit, ann);
    }
}

static void call_named(Tenant *ann, Str part)
{
    Str name = str_cut(&part, ' ');
    for (AdapterId adapter = ADAPTER_SQLITE; adapter <= ADAPTER_FS; adapter++) {
        const Verb *verb = catalog_verb(catalog_at(adapter), name);
        if (verb)
            call(ann, adapter, verb, part);
    }
}

/* Options that are not JSON are no options, since the broker writes them. */
static void read_options(Tenant *ann, Str json)
{
    Budget budget = budget_of_bytes(SIZE_MAX);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Task task = {0};
    Error err;
    bool is_json = json_check(json, &err) && json_read(&heap, json, &task.options, &err);
    ann->options = is_json ? json : STR("null");
    ann->hides_shut = !task_lists(&task, "allow_tables", "shut");
}

/* Nothing may be left on the connection for the next run. */
static void disconnect(Tenant *ann, bool has_shut)
{
    REQUIRE(ask(ann, "SELECT count(*) FROM sqlite_temp_master") == 0);
    REQUIRE(!ask(ann, "PRAGMA foreign_keys") && ask(ann, "PRAGMA synchronous") == 3);
    REQUIRE(!has_shut || !ann->hides_shut ||
            ask(ann, "SELECT count(*) = 1 AND x = '" SHUT_SECRET "' AND y = 1 FROM shut"));
    REQUIRE(sqlite3_close(ann->layout.connection) == SQLITE_OK);
    ann->layout.connection = NULL;
    REQUIRE(true_bytes(ann) == ann->bytes);
}

void fuzz_one(Str input)
{
    Tenant ann = {.layout = {.files = "files", .database = "tenant.db"}, .input = input};
    Str head = str_cut(&input, PART_END);
    if (!str_to_int(str_cut(&head, '\t'), &ann.quota) || llabs(ann.quota / 2) > QUOTA_MAX_BYTES / 2)
        ann.quota = QUOTA_MAX_BYTES;
    Str kind = str_cut(&head, '\t');
    ann.layout.is_shared = str_is(kind, "shared");
    read_options(&ann, head);
    scratch_enter(!str_is(kind, "new"));
    ann.bytes = true_bytes(&ann);
    for (int count = 0; input.len && count < CALLS_MAX; count++)
        call_named(&ann, str_cut(&input, PART_END));
    require_true_ledger(&ann);
    if (ann.layout.connection)
        disconnect(&ann, !str_is(kind, "new"));
    scratch_leave();
}
