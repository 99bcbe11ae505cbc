/*
 * A job's life (declared in operations.h). Runs in the store.
 *
 *     queued -> running -> succeeded | failed | cancelled | interrupted
 *        ^---------'  abandoned, with no effect yet or leave to repeat it
 *
 * A running job belongs to a claim. An effect or a result is recorded only under that claim, so a run that
 * has been given up for dead can do no more, and a request that is repeated after a crash does nothing twice.
 */
#include "broker/store/operations.h"

#include "lib/uuid.h"

enum {
    ATTEMPTS_MAX = 10, /* A job that kills its worker does not come back for ever. */
    CLAIM_MAX_BYTES = 8 * MIB,
    RESULT_RESERVE_BYTES = 1024, /* Charged in advance, so that a short result can always be stored. */
};

typedef struct {
    Operation as_owner; /* With the job's tenant. */
    Buf tenant;
    int64_t position, bytes;
    bool may_run_again, cancelling;
} Job;

static void job_release(Job *job)
{
    buf_free(&job->tenant);
}

#define JOB_COLUMNS "tenant, position, bytes, attempts, has_effect, may_repeat, cancelling"

static Job read_job(const Operation *operation)
{
    Database *database = operation->database;
    Job job = {
        .as_owner = *operation,
        .tenant = database_copy(database, 0),
        .position = database_number(database, 1),
        .bytes = database_number(database, 2),
        .may_run_again = database_number(database, 3) < ATTEMPTS_MAX &&
                         (!database_number(database, 4) || database_number(database, 5)),
        .cancelling = database_number(database, 6),
    };
    job.as_owner.tenant = FIELD_TEXT(buf_str(&job.tenant));
    return job;
}

/* False, with nothing changed, if the result does not fit the quota. */
static bool conclude(const Job *job, const char *state, Str result, int64_t quota)
{
    const Operation *operation = &job->as_owner;
    int64_t bytes = ROW_OVERHEAD_BYTES + (int64_t)result.len;
    if (!usage_charge(operation, bytes - job->bytes, quota))
        return false;
    database_query(operation->database,
                   "UPDATE usage SET unfinished_jobs = unfinished_jobs - 1 WHERE tenant = $1",
                   FIELDS(operation->tenant));
    database_query(operation->database,
                   "UPDATE jobs SET state = $2, claim = NULL, finished_ms = $3, expires_ms = $3 + keep_ms, "
                   "bytes = $4, overlay = '', body = $5 WHERE position = $1",
                   FIELDS(FIELD_NUMBER(job->position), FIELD_TEXT(str_from(state)),
                          FIELD_NUMBER(operation->now_ms), FIELD_NUMBER(bytes), FIELD_TEXT(result)));
    return true;
}

static void conclude_with_error(const Job *job, const char *state, const char *code, const char *message)
{
    AUTO_BUF Buf result = {0};
    buf_printf(&result,
               "{\"ok\":false,\"error\":\"%s\",\"error_structured\":{\"code\":\"%s\",\"message\":\"%s\"}}",
               message, code, message);
    conclude(job, state, buf_str(&result), INT64_MAX);
}

static void conclude_cancelled(const Job *job)
{
    conclude_with_error(job, "cancelled", "JOB_CANCELLED", "the job was cancelled");
}

static CallStatus answer_id(const Operation *operation, Str id)
{
    buf_printf(operation->reply, "{\"ok\":true,\"job_id\":\"%.*s\"}", STR_ARG(id));
    return CALL_OK;
}

CallStatus job_add(const Operation *operation)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    if (given[JOB_IDEMPOTENCY_KEY].text.len &&
        database_query(database, "SELECT id, digest FROM jobs WHERE tenant = $1 AND idempotency_key = $2",
                       FIELDS(operation->tenant, given[JOB_IDEMPOTENCY_KEY])))
        return str_equal(database_text(database, 1), given[JOB_DIGEST].text)
                   ? answer_id(operation, database_text(database, 0))
                   : operation_answer(operation, CALL_CONFLICT,
                                      "This Idempotency-Key was used for a different request");
    bool known = database_query(database, "SELECT unfinished_jobs FROM usage WHERE tenant = $1",
                                FIELDS(operation->tenant));
    if ((known ? database_number(database, 0) : 0) >= given[JOB_QUEUE_QUOTA].number)
        return operation_answer(operation, CALL_OVER_COUNT,
                                "This tenant has as many unfinished jobs as its queued_jobs quota allows");
    int64_t bytes = usage_cost(given, JOB_DIGEST + 1) + RESULT_RESERVE_BYTES;
    if (!usage_charge(operation, bytes, given[JOB_STORAGE_QUOTA].number))
        return CALL_OVER_QUOTA;
    Uuid id = uuid_new();
    database_query(database, "UPDATE usage SET unfinished_jobs = unfinished_jobs + 1 WHERE tenant = $1",
                   FIELDS(operation->tenant));
    database_query(database,
                   "INSERT INTO jobs (tenant, id, state, may_repeat, idempotency_key, digest, workflow, "
                   "created_ms, keep_ms, bytes, overlay, body) "
                   "VALUES ($1, $2, 'queued', $3, NULLIF($4, ''), $5, $6, $7, $8, $9, $10, $11)",
                   FIELDS(operation->tenant, FIELD_TEXT(str_from(id.text)), given[JOB_MAY_REPEAT],
                          given[JOB_IDEMPOTENCY_KEY], given[JOB_DIGEST], given[JOB_WORKFLOW],
                          FIELD_NUMBER(operation->now_ms), given[JOB_KEEP_MS], FIELD_NUMBER(bytes),
                          given[JOB_OVERLAY], given[JOB_REQUEST]));
    return answer_id(operation, str_from(id.text));
}

CallStatus job_claim(const Operation *operation)
{
    Database *database = operation->database;
    for (int64_t count = 0; count < operation->fields[1].number && operation->reply->len < CLAIM_MAX_BYTES;
         count++) {
        if (!database_query(
                database,
                "UPDATE jobs SET state = 'running', claim = $2, attempts = attempts + 1 WHERE position = ("
                "SELECT position FROM jobs WHERE tenant = $1 AND state = 'queued' ORDER BY position LIMIT 1) "
                "RETURNING id, overlay, body",
                FIELDS(operation->tenant, operation->fields[0])))
            break;
        for (int column = 0; column < 3; column++)
            fields_write(operation->reply, FIELDS(FIELD_TEXT(database_text(database, column))));
    }
    return CALL_OK;
}

CallStatus job_effect(const Operation *operation)
{
    bool held = database_query(operation->database,
                               "UPDATE jobs SET has_effect = 1 WHERE id = $2 AND tenant = $1 AND claim = $3 "
                               "AND cancelling = 0 RETURNING 1",
                               FIELDS(operation->tenant, operation->fields[0], operation->fields[1]));
    return held ? operation_answer(operation, CALL_OK, "true")
                : operation_answer(operation, CALL_DENIED,
                                   "the job was cancelled or taken over, so this call was not made");
}

static bool find_claimed(const Operation *operation, Field id, Field claim)
{
    return database_query(operation->database,
                          "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $2 AND tenant = $1 AND claim = $3",
                          FIELDS(operation->tenant, id, claim));
}

CallStatus job_finish(const Operation *operation)
{
    enum { ID, CLAIM, SUCCEEDED, RESULT, QUOTA };
    const Field *given = operation->fields;
    if (!find_claimed(operation, given[ID], given[CLAIM]))
        return CALL_OK;
    CLEANUP(job_release) Job job = read_job(operation);
    if (job.cancelling)
        conclude_cancelled(&job);
    else if (!conclude(&job, given[SUCCEEDED].number ? "succeeded" : "failed", given[RESULT].text,
                       given[QUOTA].number))
        conclude_with_error(&job, "failed", "STORAGE_FULL",
                            "the job ran, but its result does not fit the storage quota");
    return CALL_OK;
}

/* The job that the last query found. */
static void abandon(const Operation *operation)
{
    CLEANUP(job_release) Job job = read_job(operation);
    if (job.cancelling)
        conclude_cancelled(&job);
    else if (job.may_run_again)
        database_query(operation->database,
                       "UPDATE jobs SET state = 'queued', claim = NULL WHERE position = $1",
                       FIELDS(FIELD_NUMBER(job.position)));
    else
        conclude_with_error(
            &job, "interrupted", "JOB_INTERRUPTED",
            "a crash interrupted the job, which may have had effects, so it was not run again");
}

CallStatus job_abandon(const Operation *operation)
{
    Field id = operation->fields[0];
    Field claim = operation->fields[1];
    while (id.text.len ? find_claimed(operation, id, claim)
                       : database_query(operation->database,
                                        "SELECT " JOB_COLUMNS " FROM jobs WHERE claim = $2 AND tenant = $1",
                                        FIELDS(operation->tenant, claim)))
        abandon(operation);
    return CALL_OK;
}

CallStatus job_recover(const Operation *operation)
{
    while (database_query(operation->database,
                          "SELECT " JOB_COLUMNS " FROM jobs WHERE claim IS NOT NULL LIMIT 1", NULL, 0))
        abandon(operation);
    return CALL_OK;
}

/* A running job is only marked. It ends when the gateway reports that its worker and calls are gone. */
CallStatus job_cancel(const Operation *operation)
{
    Database *database = operation->database;
    Field id = operation->fields[0];
    database_query(database,
                   "UPDATE jobs SET cancelling = 1 WHERE id = $2 AND tenant = $1 AND claim IS NOT NULL",
                   FIELDS(operation->tenant, id));
    if (database_query(database,
                       "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $2 AND tenant = $1 AND state = 'queued'",
                       FIELDS(operation->tenant, id))) {
        CLEANUP(job_release) Job job = read_job(operation);
        conclude_cancelled(&job);
    }
    return job_get(operation);
}
