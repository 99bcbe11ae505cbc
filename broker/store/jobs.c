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
    FINISHED_OVERHEAD_BYTES = 2 * ROW_OVERHEAD_BYTES, /* It has more indexes than other rows. */
    RESULT_RESERVE_BYTES = 1024, /* Charged in advance, so that a short result can always be stored. */
};

typedef struct {
    Str id;
    int64_t position, bytes;
    bool is_queued, is_repeatable, has_attempts_left, cancelling;
} Job;

#define JOB_COLUMNS "position, bytes, claim, has_effect, may_repeat, attempts, cancelling"

/* Each operation that reads a job has its id as the first field. */
static Job read_job(const Operation *operation)
{
    Database *database = operation->database;
    return (Job){
        .id = operation->fields[0].text,
        .position = database_number(database, 0),
        .bytes = database_number(database, 1),
        .is_queued = database_is_null(database, 2),
        .is_repeatable = !database_number(database, 3) || database_number(database, 4),
        .has_attempts_left = database_number(database, 5) < ATTEMPTS_MAX,
        .cancelling = database_number(database, 6),
    };
}

/* False, with nothing changed, if the result does not fit the quota. */
static bool conclude(const Operation *operation, Job job, JobState state, Str result, int64_t quota)
{
    int64_t bytes = FINISHED_OVERHEAD_BYTES + (int64_t)result.len;
    if (!usage_charge(operation, bytes - job.bytes, quota))
        return false;
    database_query(operation->database,
                   "UPDATE usage SET unfinished_jobs = unfinished_jobs - 1 WHERE tenant = $1",
                   FIELDS(operation->tenant));
    database_query(operation->database,
                   "UPDATE jobs SET state = $2, holder = NULL, claim = NULL, finished_ms = $3, "
                   "expires_ms = $3 + keep_ms, bytes = $4, overlay = '', body = $5 WHERE position = $1",
                   FIELDS(FIELD_NUMBER(job.position), FIELD_TEXT(str_from(job_state_names[state])),
                          FIELD_NUMBER(operation->now_ms), FIELD_NUMBER(bytes), FIELD_TEXT(result)));
    operation_announce(operation, NEWS_ENDED, job.id);
    return true;
}

typedef struct {
    JobState state;
    const char *code, *message;
} Ending;

static const Ending cancelled = {JOB_CANCELLED, "JOB_CANCELLED", "the job was cancelled"};
static const Ending too_large = {JOB_FAILED, "STORAGE_FULL",
                                 "the job ran, but its result does not fit the storage quota"};
static const Ending interrupted = {
    JOB_INTERRUPTED, "JOB_INTERRUPTED",
    "a crash interrupted the job, which may have had effects, so it was not run again"};
static const Ending worn_out = {JOB_INTERRUPTED, "JOB_INTERRUPTED",
                                "crashes interrupted the job ten times, so it was not run again"};

static void conclude_with(const Operation *operation, Job job, Ending ending)
{
    AUTO_BUF Buf result = {0};
    buf_printf(&result,
               "{\"ok\":false,\"trace_id\":\"%.*s\",\"error\":\"%s\","
               "\"error_structured\":{\"code\":\"%s\",\"message\":\"%s\",\"data\":{}}}",
               STR_ARG(job.id), ending.message, ending.code, ending.message);
    conclude(operation, job, ending.state, buf_str(&result), INT64_MAX);
}

static CallStatus answer_id(const Operation *operation, Str id)
{
    buf_printf(operation->reply, "{\"ok\":true,\"job_id\":\"%.*s\"}", STR_ARG(id));
    return CALL_OK;
}

CallStatus job_create(const Operation *operation, const Field *given, Str id)
{
    Database *database = operation->database;
    bool known = database_query(database, "SELECT unfinished_jobs, jobs_added FROM usage WHERE tenant = $1",
                                FIELDS(operation->tenant));
    if ((known ? database_number(database, 0) : 0) >= given[JOB_QUEUE_QUOTA].number)
        return operation_answer(operation, CALL_OVER_COUNT,
                                "This tenant has as many unfinished jobs as its queued_jobs quota allows");
    Field number = FIELD_NUMBER((known ? database_number(database, 1) : 0) + 1);
    int64_t bytes = usage_cost(given, JOB_DIGEST + 1) + RESULT_RESERVE_BYTES;
    if (!usage_charge(operation, bytes, given[JOB_STORAGE_QUOTA].number))
        return CALL_OVER_QUOTA;
    database_query(
        database, "UPDATE usage SET unfinished_jobs = unfinished_jobs + 1, jobs_added = $2 WHERE tenant = $1",
        FIELDS(operation->tenant, number));
    database_query(
        database,
        "INSERT INTO jobs (tenant, id, number, state, may_repeat, idempotency_key, digest, workflow, "
        "created_ms, keep_ms, bytes, overlay, body) "
        "VALUES ($1, $2, $3, 'queued', $4, NULLIF($5, ''), $6, $7, $8, $9, $10, $11, $12)",
        FIELDS(operation->tenant, FIELD_TEXT(id), number, given[JOB_MAY_REPEAT], given[JOB_IDEMPOTENCY_KEY],
               given[JOB_DIGEST], given[JOB_WORKFLOW], FIELD_NUMBER(operation->now_ms), given[JOB_KEEP_MS],
               FIELD_NUMBER(bytes), given[JOB_OVERLAY], given[JOB_REQUEST]));
    operation_announce(operation, NEWS_QUEUED, operation->tenant.text);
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
    Uuid id = uuid_new();
    CallStatus status = job_create(operation, given, str_from(id.text));
    return status == CALL_OK ? answer_id(operation, str_from(id.text)) : status;
}

CallStatus job_claim(const Operation *operation)
{
    enum { HOLDER, CLAIM, COUNT };
    Database *database = operation->database;
    const Field *given = operation->fields;
    /* clang-format off */
    static const char sql[] =
        "WITH oldest AS MATERIALIZED (SELECT position, number, bytes FROM jobs "
        "WHERE tenant = $1 AND state = 'queued' ORDER BY number LIMIT $4 " SKIP_LOCKED ") "
        "UPDATE jobs SET state = 'running', holder = $2, claim = $3, attempts = attempts + 1 "
        "WHERE position IN (" FIRST_WITHIN("oldest", "number", "$5") ") RETURNING id, overlay, body";
    /* clang-format on */
    for (bool row = database_query(database, sql,
                                   FIELDS(operation->tenant, given[HOLDER], given[CLAIM], given[COUNT],
                                          FIELD_NUMBER(CLAIM_MAX_BYTES)));
         row; row = database_next(database))
        for (int column = 0; column < 3; column++)
            fields_write(operation->reply, FIELDS(FIELD_TEXT(database_text(database, column))));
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

static bool find_claimed(const Operation *operation)
{
    return database_query(operation->database,
                          "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $2 AND tenant = $1 AND claim = $3",
                          FIELDS(operation->tenant, operation->fields[0], operation->fields[1]));
}

CallStatus job_finish(const Operation *operation)
{
    enum { ID, CLAIM, SUCCEEDED, RESULT, QUOTA };
    const Field *given = operation->fields;
    if (!find_claimed(operation))
        return CALL_OK;
    Job job = read_job(operation);
    if (job.cancelling)
        conclude_with(operation, job, cancelled);
    else if (!conclude(operation, job, given[SUCCEEDED].number ? JOB_SUCCEEDED : JOB_FAILED,
                       given[RESULT].text, given[QUOTA].number))
        conclude_with(operation, job, too_large);
    return CALL_OK;
}

CallStatus job_abandon(const Operation *operation)
{
    if (!find_claimed(operation))
        return CALL_OK;
    Job job = read_job(operation);
    if (job.cancelling || !job.is_repeatable || !job.has_attempts_left) {
        conclude_with(operation, job,
                      job.cancelling      ? cancelled
                      : job.is_repeatable ? worn_out
                                          : interrupted);
        return CALL_OK;
    }
    database_query(operation->database,
                   "UPDATE jobs SET state = 'queued', holder = NULL, claim = NULL WHERE position = $1",
                   FIELDS(FIELD_NUMBER(job.position)));
    operation_announce(operation, NEWS_QUEUED, operation->tenant.text);
    return CALL_OK;
}

/*
 * A running job is only marked. It ends when its gateway reports that the worker and its calls are gone.
 * Claims take no tenant's lock, so the job is read by the statement that locks its row.
 */
CallStatus job_cancel(const Operation *operation)
{
    if (database_query(operation->database,
                       "UPDATE jobs SET cancelling = 1 WHERE id = $2 AND tenant = $1 AND finished_ms IS NULL "
                       "RETURNING " JOB_COLUMNS,
                       FIELDS(operation->tenant, operation->fields[0]))) {
        Job job = read_job(operation);
        if (job.is_queued)
            conclude_with(operation, job, cancelled);
        else
            operation_announce(operation, NEWS_CANCELLING, job.id);
    }
    return job_get(operation);
}
