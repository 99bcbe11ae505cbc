/*
 * Stored workflows' schedules (declared in operations.h). Runs in the store. A tick's job and the move to the
 * next tick are one transaction, so no tick fires twice. Ticks missed while the service was down make one run
 * between them. A tick is skipped while the last one's job is unfinished, or when a quota refuses its job.
 */
#include "broker/store/operations.h"

#include "lib/cron.h"
#include "lib/log.h"
#include "lib/uuid.h"

enum {
    SCHEDULES_MAX = 16,
    OVERLAY_MAX_BYTES = 1024,
    FIRED_AT_ONCE_MAX = 1024,
    FIRED_AT_ONCE_MAX_BYTES = 16 * MIB
};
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
        error_set(&err, ERR_BAD_REQUEST, "a workflow may have %d schedules, with labels of up to 1000 bytes",
                  SCHEDULES_MAX);
        if (count > SCHEDULES_MAX || schedule[OVERLAY].text.len > OVERLAY_MAX_BYTES ||
            next_tick_ms(operation, schedule[CRON].text, &err) == INT64_MAX) {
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

/* For the row that the last query found: workflow, overlay and request. Returns the request's size. */
static size_t add_job(const Operation *operation, Field schedule)
{
    Database *database = operation->database;
    AUTO_BUF Buf workflow = database_copy(database, 0);
    AUTO_BUF Buf overlay = database_copy(database, 1);
    AUTO_BUF Buf request = database_copy(database, 2);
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
    Uuid id = uuid_new();
    bool is_first_refusal = operation->reply->len == 0;
    if (job_create(operation, job, str_from(id.text)) == CALL_OK)
        database_query(database, "UPDATE schedules SET last_job = $2 WHERE position = $1",
                       FIELDS(schedule, FIELD_TEXT(str_from(id.text))));
    else if (is_first_refusal)
        LOG_EVENT(LOG_TROUBLE, "tick_skipped", {"tenant", operation->tenant.text, 0},
                  {"workflow", buf_str(&workflow), 0}, {"cause", buf_str(operation->reply), 0});
    return request.len;
}

/* Fires the schedule that the last query found, by its position and cron. Returns the bytes that it read. */
static size_t fire(const Operation *operation)
{
    Database *database = operation->database;
    Error err;
    Field schedule = FIELD_NUMBER(database_number(database, 0));
    Field next = FIELD_NUMBER(next_tick_ms(operation, database_text(database, 1), &err));
    database_query(database, "UPDATE schedules SET next_ms = $2 WHERE position = $1", FIELDS(schedule, next));
    return database_query(
               database,
               "SELECT workflow, overlay, (SELECT body FROM documents WHERE tenant = s.tenant "
               "AND kind = 'workflow' AND name = s.workflow) FROM schedules AS s WHERE position = $1 "
               "AND (SELECT id FROM jobs WHERE id = s.last_job AND finished_ms IS NULL) IS NULL",
               FIELDS(schedule))
               ? add_job(operation, schedule)
               : 0;
}

/* What is left over is still due a second later. */
CallStatus schedules_fire(const Operation *operation)
{
    size_t bytes = 0;
    for (int count = 0; count < FIRED_AT_ONCE_MAX && bytes < FIRED_AT_ONCE_MAX_BYTES; count++) {
        if (!database_query(operation->database,
                            "SELECT position, cron FROM schedules WHERE tenant = $1 AND next_ms <= $2 "
                            "ORDER BY next_ms LIMIT 1",
                            FIELDS(operation->tenant, FIELD_NUMBER(operation->now_ms))))
            break;
        bytes += fire(operation);
    }
    return CALL_OK;
}
