/* What the gateway asks for each second (declared in operations.h). Runs in the store. */
#include "broker/store/operations.h"

enum {
    LEASE_MS = 10000,
    SETTLING_MS = 3000, /* After an outage, the others get this long to renew before we judge them. */
    EXPIRED_AT_ONCE_MAX = 1000,
    EXPIRED_AT_ONCE_MAX_BYTES = 64 * MIB,
};

/* True if the holder has had its lease, without a break, for long enough to take over from others. */
static bool renew(const Operation *operation, Field holder)
{
    Database *database = operation->database;
    Field now = FIELD_NUMBER(operation->now_ms);
    database_query(
        database,
        "DELETE FROM leases WHERE holder IN (SELECT holder FROM leases WHERE expires_ms < $1 " SKIP_LOCKED
        ")",
        FIELDS(now));
    return database_query(database,
                          "INSERT INTO leases VALUES ($1, $2, $2 + $3) ON CONFLICT (holder) DO UPDATE "
                          "SET expires_ms = $2 + $3, since_ms = "
                          "CASE WHEN leases.expires_ms - $3 < $2 - $4 THEN $2 ELSE leases.since_ms END "
                          "RETURNING since_ms",
                          FIELDS(holder, now, FIELD_NUMBER(LEASE_MS), FIELD_NUMBER(SETTLING_MS))) &&
           database_number(database, 0) + SETTLING_MS <= operation->now_ms;
}

/* A gateway that has the database to itself needs no lease: any other holder is one that it has replaced. */
CallStatus upkeep_lease(const Operation *operation)
{
    Database *database = operation->database;
    Field holder = operation->fields[0];
    bool is_alone = !database_is_shared(database);
    bool may_take_over = !is_alone && renew(operation, holder);
    for (bool row = database_query(
             database,
             "SELECT tenant, id, claim, cancelling FROM jobs WHERE holder IS NOT NULL AND (holder = $1 OR $2 "
             "= 1 "
             "OR ($3 = 1 AND NOT EXISTS (SELECT 1 FROM leases WHERE leases.holder = jobs.holder)))",
             FIELDS(holder, FIELD_NUMBER(is_alone), FIELD_NUMBER(may_take_over)));
         row; row = database_next(database))
        fields_write(operation->reply,
                     FIELDS(FIELD_TEXT(database_text(database, 0)), FIELD_TEXT(database_text(database, 1)),
                            FIELD_TEXT(database_text(database, 2)),
                            FIELD_NUMBER(database_number(database, 3))));
    return CALL_OK;
}

/* A scalar subquery is one look in an index for each tenant. EXISTS may be planned as a scan. */
#define EARLIEST(column, table)                                                                              \
    "(SELECT " column " FROM " table " WHERE tenant = usage.tenant AND " column                              \
    " IS NOT NULL ORDER BY " column " LIMIT 1)"

CallStatus upkeep_due(const Operation *operation)
{
    Database *database = operation->database;
    /* clang-format off */
    static const char sql[] =
        "SELECT tenant, "
        "CASE WHEN " EARLIEST("expires_ms", "jobs") " <= $1 OR " EARLIEST("expires_ms", "cache") " <= $1 "
        "OR " EARLIEST("expires_ms", "inspected_runs") " <= $1 THEN 1 ELSE 0 END, "
        "CASE WHEN " EARLIEST("next_ms", "schedules") " <= $1 THEN 1 ELSE 0 END, "
        "CASE WHEN unfinished_jobs = 0 THEN 0 ELSE unfinished_jobs - "
        "(SELECT COUNT(*) FROM jobs WHERE tenant = usage.tenant AND state = 'running') END "
        "FROM usage WHERE bytes > 0";
    /* clang-format on */
    for (bool row = database_query(database, sql, FIELDS(FIELD_NUMBER(operation->now_ms))); row;
         row = database_next(database)) {
        Field due[] = {
            [DUE_TENANT] = FIELD_TEXT(database_text(database, 0)),
            [DUE_EXPIRY] = FIELD_NUMBER(database_number(database, 1)),
            [DUE_SCHEDULE] = FIELD_NUMBER(database_number(database, 2)),
            [DUE_JOBS] = FIELD_NUMBER(database_number(database, 3)),
        };
        if (due[DUE_EXPIRY].number || due[DUE_SCHEDULE].number || due[DUE_JOBS].number)
            fields_write(operation->reply, due, COUNT_OF(due));
    }
    return CALL_OK;
}

#define DELETE_EXPIRED(table)                                                                                \
    "WITH old AS MATERIALIZED (SELECT position, expires_ms, bytes FROM " table " WHERE tenant = $1 "         \
    "AND expires_ms <= $2 ORDER BY expires_ms LIMIT $3) DELETE FROM " table                                  \
    " WHERE position IN (" FIRST_WITHIN("old", "expires_ms", "$4") ") RETURNING bytes"

/* Every tenant waits while this runs, so it does a little at a time. */
CallStatus upkeep_expire(const Operation *operation)
{
    static const char *const deletions[] = {DELETE_EXPIRED("jobs"), DELETE_EXPIRED("cache")};
    Database *database = operation->database;
    int64_t count = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(deletions); i++)
        for (bool row = database_query(database, deletions[i],
                                       FIELDS(operation->tenant, FIELD_NUMBER(operation->now_ms),
                                              FIELD_NUMBER(EXPIRED_AT_ONCE_MAX),
                                              FIELD_NUMBER(EXPIRED_AT_ONCE_MAX_BYTES)));
             row; row = database_next(database), count++)
            bytes += database_number(database, 0);
    if (count)
        usage_refund(operation, bytes);
    if (inspection_expire(operation) || count >= EXPIRED_AT_ONCE_MAX || bytes >= EXPIRED_AT_ONCE_MAX_BYTES)
        buf_add(operation->reply, operation->tenant.text);
    return CALL_OK;
}
