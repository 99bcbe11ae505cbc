/*
 * Stored workflows' schedules (declared in operations.h). Runs in the store. A tick's job and the move to the
 * next tick are one transaction, so no tick fires twice. Ticks missed while the service was down make one run
 * between them. A tick is skipped while the last one's job is unfinished, or when a quota refuses its job.
 */
#include "broker/store/operations.h"

#include "lib/cron.h"
#include "lib/log.h"

enum { SCHEDULES_MAX = 16, FIRED_AT_ONCE_MAX = 256 };
enum { CRON, OVERLAY };

static int64_t next_tick_ms(const Operation *operation, Str cron, Error *err)
{
    int64_t next_s = 0;
    return cron_next(cron, operation->now_ms / 1000, &next_s, err) ? next_s * 1000 : INT64_MAX;
}

bool schedules_check(const Operation *operation, Str wanted)
{
    Field schedule[2];
    Error err;
    for (int count = 1; fields_take(&wanted, "tt", schedule); count++) {
        error_set(&err, ERR_BAD_REQUEST, "a workflow may have %d schedules", SCHEDULES_MAX);
        if (count > SCHEDULES_MAX || next_tick_ms(operation, schedule[CRON].text, &err) == INT64_MAX) {
            buf_add_c(operation->reply, err.message);
            return false;
        }
    }
    return true;
}

/* All are marked by a negative time, those still wanted are unmarked, and the rest go. */
void schedules_replace(const Operation *operation, Field workflow, Str wanted)
{
    Database *database = operation->database;
    Field schedule[2];
    Error err;
    database_query(database, "UPDATE schedules SET next_ms = -next_ms WHERE tenant = $1 AND workflow = $2",
                   FIELDS(operation->tenant, workflow));
    while (fields_take(&wanted, "tt", schedule))
        database_query(
            database,
            "INSERT INTO schedules (tenant, workflow, cron, overlay, next_ms, last_job) VALUES ($1, $2, $3, "
            "$4, $5, '') "
            "ON CONFLICT (tenant, workflow, cron, overlay) DO UPDATE SET next_ms = ABS(schedules.next_ms)",
            FIELDS(operation->tenant, workflow, schedule[CRON], schedule[OVERLAY],
                   FIELD_NUMBER(next_tick_ms(operation, schedule[CRON].text, &err))));
    database_query(database, "DELETE FROM schedules WHERE tenant = $1 AND workflow = $2 AND next_ms < 0",
                   FIELDS(operation->tenant, workflow));
}

CallStatus schedules_tick(const Operation *operation)
{
    Database *database = operation->database;
    usage_expire(operation, "DELETE FROM cache WHERE position = (SELECT position FROM cache WHERE expires_ms "
                            "<= $1 LIMIT 1) RETURNING tenant, bytes");
    usage_expire(operation, "DELETE FROM jobs WHERE position = (SELECT position FROM jobs WHERE expires_ms "
                            "<= $1 LIMIT 1) RETURNING tenant, bytes");
    for (bool row = database_query(database,
                                   "SELECT DISTINCT tenant FROM (SELECT tenant FROM schedules WHERE next_ms "
                                   "<= $1 ORDER BY next_ms LIMIT 100000) AS due",
                                   FIELDS(FIELD_NUMBER(operation->now_ms)));
         row; row = database_next(database))
        fields_write(operation->reply, FIELDS(FIELD_TEXT(database_text(database, 0))));
    return CALL_OK;
}

/* Adds the job for the schedule that the last query found, whose columns start with workflow, overlay and
 * body. */
static void add_job(const Operation *operation, Field position)
{
    Database *database = operation->database;
    AUTO_BUF Buf workflow = database_copy(database, 0);
    AUTO_BUF Buf overlay = database_copy(database, 1);
    AUTO_BUF Buf request = database_copy(database, 2);
    AUTO_BUF Buf answer = {0};
    Field job[] = {
        [JOB_REQUEST] = FIELD_TEXT(buf_str(&request)),
        [JOB_OVERLAY] = FIELD_TEXT(buf_str(&overlay)),
        [JOB_WORKFLOW] = FIELD_TEXT(buf_str(&workflow)),
        [JOB_IDEMPOTENCY_KEY] = FIELD_TEXT(STR("")),
        [JOB_DIGEST] = FIELD_TEXT(STR("")),
        [JOB_STORAGE_QUOTA] = operation->fields[0],
        [JOB_QUEUE_QUOTA] = operation->fields[1],
        [JOB_KEEP_MS] = operation->fields[2],
    };
    if (job_add(&(Operation){database, operation->tenant, job, operation->now_ms, &answer}) == CALL_OK)
        database_query(database,
                       "UPDATE schedules SET last_job = (SELECT id FROM jobs ORDER BY position DESC LIMIT 1) "
                       "WHERE position = $1",
                       FIELDS(position));
    else
        LOG_EVENT(LOG_TROUBLE, "tick_skipped", {"tenant", operation->tenant.text, 0},
                  {"workflow", buf_str(&workflow), 0}, {"cause", buf_str(&answer), 0});
}

CallStatus schedules_fire(const Operation *operation)
{
    Database *database = operation->database;
    Error err;
    for (int fired = 0; fired < FIRED_AT_ONCE_MAX &&
                        database_query(database,
                                       "SELECT position, cron FROM schedules WHERE tenant = $1 AND next_ms "
                                       "<= $2 ORDER BY next_ms LIMIT 1",
                                       FIELDS(operation->tenant, FIELD_NUMBER(operation->now_ms)));
         fired++) {
        Field position = FIELD_NUMBER(database_number(database, 0));
        int64_t next_ms = next_tick_ms(operation, database_text(database, 1), &err);
        database_query(database, "UPDATE schedules SET next_ms = $2 WHERE position = $1",
                       FIELDS(position, FIELD_NUMBER(next_ms)));
        if (database_query(database,
                           "SELECT s.workflow, s.overlay, d.body FROM schedules AS s JOIN documents AS d ON "
                           "d.tenant = s.tenant AND d.kind = 'workflow' AND d.name = s.workflow "
                           "WHERE s.position = $1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = s.last_job "
                           "AND finished_ms IS NULL)",
                           FIELDS(position)))
            add_job(operation, position);
    }
    return CALL_OK;
}
