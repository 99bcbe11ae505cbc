/*
 * The store on PostgreSQL (declared in database.h). All SQL is our own; a tenant's text is only ever a
 * parameter, and travels as bytea, so it needs no encoding and sorts as it does in SQLite. A statement that
 * gives no rows is sent with the next one that does, and costs no round trip.
 */
#include "broker/store/postgresql/link.h"

#include "lib/log.h"

#include <endian.h>
#include <stdio.h>

#define LOCK_TIMED_OUT "55P03"

enum { STATEMENTS_MAX = 128, PARAMETERS_MAX = 32, RECONNECT_MS = 250, PLANS_LAST_MS = 1000 };
enum { BYTEA = 17, INT8 = 20, BINARY = 1, NOTIFY_MAX_BYTES = 7900 };

/*
 * The connection blocks, so a pipeline could deadlock if the server had to wait to send results while we wait
 * to send statements. No statement that is left unanswered has a result of more than about 100 bytes, so this
 * many fit in the server's own output buffer of 8 KiB.
 */
enum { UNANSWERED_MAX = 64 };

typedef struct {
    const char *sql;
    char name[16];
    bool gives_rows;
} Statement;

struct Database {
    Link link;
    Statement prepared[STATEMENTS_MAX];
    unsigned names_used; /* A name stays taken on the server even if its transaction fails. */
    int64_t planned_ms;
    int unanswered;
    PGresult *result;
    int row;
    CommitOutcome outcome; /* COMMIT_DONE while all is well. */
    Error failure;
    bool lock_timed_out;
};

static bool is_well(const Database *database)
{
    return database->outcome == COMMIT_DONE;
}

/* Tenants read `cause`. */
static void fail(Database *database, CommitOutcome outcome, const char *cause)
{
    if (is_well(database)) {
        database->outcome = outcome;
        error_set(&database->failure, ERR_INTERNAL, "the store failed: %s; nothing was changed", cause);
    }
}

static void lose_connection(Database *database)
{
    fail(database, COMMIT_REFUSED, "it lost its database");
    link_drop(&database->link);
}

/* Only the error's first sentence is used: its detail may quote a row. */
static void take_result(Database *database, PGresult *result)
{
    PQclear(database->result);
    database->result = result;
    database->row = -1;
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
        fail(database, COMMIT_REFUSED, cause ? cause : "it lost its database");
    database->lock_timed_out |=
        str_is(str_from(PQresultErrorField(result, PG_DIAG_SQLSTATE)), LOCK_TIMED_OUT);
}

/* Waits for everything that has been sent, and keeps the last result. One NULL follows each statement's. */
static void await_results(Database *database)
{
    PGconn *connection = database->link.connection;
    database->unanswered = 0;
    for (int nulls = connection && PQpipelineSync(connection) ? 0 : 2; nulls < 2;) {
        PGresult *result = PQgetResult(connection);
        if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            return;
        }
        nulls = PQstatus(connection) != CONNECTION_OK ? 2 : result ? 0 : nulls + 1;
        if (result)
            take_result(database, result);
    }
    lose_connection(database);
}

static const Statement *prepare(Database *database, const char *sql, const Field *parameters, size_t count)
{
    size_t at = 0;
    while (at < STATEMENTS_MAX && database->prepared[at].sql && database->prepared[at].sql != sql)
        at++;
    if (at == STATEMENTS_MAX || count > PARAMETERS_MAX)
        fatal("too many statements or parameters");
    Statement *statement = &database->prepared[at];
    if (statement->sql)
        return statement;
    Oid types[PARAMETERS_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        types[i] = parameters[i].text.ptr ? BYTEA : INT8;
    snprintf(statement->name, sizeof statement->name, "s%u", database->names_used++);
    PGconn *connection = database->link.connection;
    if (!PQsendPrepare(connection, statement->name, sql, (int)count, types) ||
        !PQsendDescribePrepared(connection, statement->name))
        lose_connection(database);
    await_results(database);
    statement->gives_rows = PQnfields(database->result) > 0;
    statement->sql = is_well(database) ? sql : NULL;
    return statement;
}

/* True if it has been sent, and will give rows. */
static bool send_statement(Database *database, const char *sql, const Field *parameters, size_t count)
{
    if (database->unanswered == UNANSWERED_MAX)
        await_results(database);
    const Statement *statement = is_well(database) ? prepare(database, sql, parameters, count) : NULL;
    if (!statement || !is_well(database))
        return false;
    uint64_t numbers[PARAMETERS_MAX];
    const char *values[PARAMETERS_MAX];
    int lengths[PARAMETERS_MAX];
    int formats[PARAMETERS_MAX];
    for (size_t i = 0; i < count; i++) {
        Str text = parameters[i].text;
        numbers[i] = htobe64((uint64_t)parameters[i].number);
        values[i] = text.ptr ? text.ptr : (const char *)&numbers[i];
        lengths[i] = (int)(text.ptr ? text.len : sizeof numbers[i]);
        formats[i] = BINARY;
    }
    database->unanswered++;
    if (!PQsendQueryPrepared(database->link.connection, statement->name, (int)count, values, lengths, formats,
                             BINARY))
        lose_connection(database);
    return statement->gives_rows;
}

bool database_query(Database *database, const char *sql, const Field *parameters, size_t count)
{
    if (!send_statement(database, sql, parameters, count))
        return false;
    await_results(database);
    return database_next(database);
}

bool database_next(Database *database)
{
    return is_well(database) && ++database->row < PQntuples(database->result);
}

bool database_is_null(Database *database, int column)
{
    return PQgetisnull(database->result, database->row, column);
}

Str database_text(Database *database, int column)
{
    if (database_is_null(database, column))
        return STR("");
    return (Str){PQgetvalue(database->result, database->row, column),
                 (size_t)PQgetlength(database->result, database->row, column)};
}

/* Integers of any width come with their most significant byte first. */
int64_t database_number(Database *database, int column)
{
    Str bytes = database_text(database, column);
    uint64_t number = bytes.len && (unsigned char)bytes.ptr[0] > INT8_MAX ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.ptr[i];
    return (int64_t)number;
}

static void reconnect(Database *database)
{
    Link *link = &database->link;
    Error err;
    memset(database->prepared, 0, sizeof database->prepared);
    if (now_ms() < link->retry_at_ms)
        return;
    if (link_connect(link, &err)) {
        LOG_EVENT(LOG_TROUBLE, "store_reconnected", LOG_TEXT("host", PQhost(link->connection)));
    } else {
        LOG_EVENT(LOG_TROUBLE, "store_unreachable", LOG_TEXT("cause", err.message));
        link->retry_at_ms = now_ms() + RECONNECT_MS;
    }
}

void database_begin(Database *database)
{
    database->outcome = COMMIT_DONE;
    if (!database->link.connection)
        reconnect(database);
    if (!database->link.connection)
        fail(database, COMMIT_FAILED, "it cannot reach its database");
    send_statement(database, "BEGIN", NULL, 0);
    /* While a table is nearly empty any index looks as good as the right one, so no plan is kept for long. */
    if (now_ms() - database->planned_ms >= PLANS_LAST_MS) {
        send_statement(database, "DISCARD PLANS", NULL, 0);
        database->planned_ms = now_ms();
    }
}

void database_lock(Database *database, Str name)
{
    send_statement(database, "SELECT pg_advisory_xact_lock(hashtextextended(encode($1, 'hex'), 0))",
                   FIELDS(FIELD_TEXT(name)));
}

/* Every transaction asks the time, so it is here that we find out if another host has migrated the store. */
int64_t database_now_ms(Database *database)
{
    if (!database_query(database,
                        "SELECT (date_part('epoch', clock_timestamp()) * 1000)::BIGINT, version FROM format",
                        NULL, 0) ||
        database_number(database, 1) != database_format())
        fail(database, COMMIT_FAILED, "its format has changed, so upgrade ainl-supervisor on this host");
    return is_well(database) ? database_number(database, 0) : 0;
}

/* The server's idle timeout misses a host that froze in the middle of a message, in either direction. */
static void roll_back(Database *database)
{
    static const char end_frozen_hosts[] =
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE application_name = '" APPLICATION_NAME "' "
        "AND datname = current_database() AND usename = current_user AND xact_start IS NOT NULL "
        "AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '4s'";
    PGconn *connection = database->link.connection;
    if (!PQsendQueryParams(connection, "ROLLBACK", 0, NULL, NULL, NULL, NULL, 0) ||
        (database->lock_timed_out &&
         !PQsendQueryParams(connection, end_frozen_hosts, 0, NULL, NULL, NULL, NULL, 0)))
        lose_connection(database);
    await_results(database);
    database->lock_timed_out = false;
}

CommitOutcome database_commit(Database *database, Error *err)
{
    send_statement(database, "COMMIT", NULL, 0);
    bool was_sent = is_well(database);
    await_results(database);
    if (was_sent && !database->link.connection) {
        database->outcome = COMMIT_FAILED;
        error_set(&database->failure, ERR_INTERNAL,
                  "the store lost its database; the operation may or may not have taken effect");
    }
    if (!is_well(database) && database->link.connection)
        roll_back(database);
    link_watch(&database->link);
    *err = database->failure;
    return database->outcome;
}

bool database_is_shared(Database *database)
{
    (void)database;
    return true;
}

void database_notify(Database *database, Str news)
{
    while (news.len) {
        Str lines = str_slice(news, 0, NOTIFY_MAX_BYTES);
        while (!str_ends(lines, "\n"))
            lines.len--;
        send_statement(database, "SELECT pg_notify('" NEWS_CHANNEL "', convert_from($1, 'UTF8'))",
                       FIELDS(FIELD_TEXT(lines)));
        news = str_skip(news, lines.len);
    }
}

void database_listen(Database *database, struct event_base *loop, DatabaseNews *on_news, void *context)
{
    database->link.loop = loop;
    database->link.on_news = on_news;
    database->link.news_context = context;
    link_watch(&database->link);
}

/* The schema is written in SQLite's types. */
static void translate(Str script, Buf *out)
{
    static const char *const types[][2] = {
        {" INTEGER PRIMARY KEY", " BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"},
        {" TEXT", " BYTEA"}};
    while (script.len) {
        size_t i = 0;
        while (i < COUNT_OF(types) && !str_starts(script, types[i][0]))
            i++;
        buf_add(out, i < COUNT_OF(types) ? str_from(types[i][1]) : str_slice(script, 0, 1));
        script = str_skip(script, i < COUNT_OF(types) ? strlen(types[i][0]) : 1);
    }
    buf_add_char(out, '\0');
}

/* A pipeline takes one statement at a time. */
void database_apply(Database *database, Str script)
{
    AUTO_BUF Buf sql = {0};
    translate(script, &sql);
    await_results(database);
    if (!is_well(database))
        return;
    PGconn *connection = database->link.connection;
    bool can_run = !sql.failed && PQexitPipelineMode(connection);
    take_result(database, can_run ? PQexec(connection, sql.ptr) : NULL);
    if (!PQenterPipelineMode(connection))
        lose_connection(database);
}

Database *postgresql_open(Str url, Str password)
{
    Database *database = must(calloc(1, sizeof *database));
    database->link.url = must(strndup(url.ptr, url.len));
    database->link.password = must(strndup(password.ptr, password.len));
    Error err;
    if (!link_connect(&database->link, &err))
        fatal("%s", err.message);
    return database;
}
