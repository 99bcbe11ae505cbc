/* Jobs as their tenant sees them (declared in operations.h). Runs in the store. */
#include "broker/store/operations.h"

#include "lib/json.h"
#include "lib/timestamp.h"

#define SUMMARY_COLUMNS "id, state, attempts, workflow, created_ms, finished_ms"
enum { ID, STATE, ATTEMPTS, WORKFLOW, CREATED, FINISHED, AFTER_SUMMARY };

/* AINL's clients poll until `status` is done, so every final state is; `outcome` tells them apart. */
static void write_summary(const Operation *operation)
{
    Database *database = operation->database;
    Buf *out = operation->reply;
    bool finished = !database_is_null(database, FINISHED);
    Str id = database_text(database, ID);
    buf_printf(out,
               "{\"status\":\"%s%s\",\"job_id\":\"%s\",\"trace_id\":\"%s\",\"attempts\":%lld,\"created_at\":",
               finished ? "done\",\"outcome\":\"" : "", database_text(database, STATE).ptr, id.ptr, id.ptr,
               (long long)database_number(database, ATTEMPTS));
    timestamp_write(out, database_number(database, CREATED));
    if (finished) {
        buf_add_c(out, ",\"finished_at\":");
        timestamp_write(out, database_number(database, FINISHED));
    }
    if (database_text(database, WORKFLOW).len) {
        buf_add_c(out, ",\"workflow\":");
        json_write_string(out, database_text(database, WORKFLOW));
    }
}

static CallStatus not_found(const Operation *operation)
{
    return operation_answer(operation, CALL_NOT_FOUND, "job not found");
}

CallStatus job_get(const Operation *operation)
{
    Database *database = operation->database;
    if (!database_query(
            database,
            "SELECT " SUMMARY_COLUMNS
            ", CASE WHEN finished_ms IS NOT NULL THEN body END FROM jobs WHERE id = $2 AND tenant = $1",
            FIELDS(operation->tenant, operation->fields[0])))
        return not_found(operation);
    write_summary(operation);
    if (!database_is_null(database, AFTER_SUMMARY)) {
        buf_add_c(operation->reply, ",\"result\":");
        buf_add(operation->reply, database_text(database, AFTER_SUMMARY));
    }
    return operation_answer(operation, CALL_OK, "}");
}

/* `bit` is that of the state's JobState. */
#define NEWEST(state, bit)                                                                                   \
    "SELECT * FROM (SELECT " SUMMARY_COLUMNS ", number FROM jobs WHERE ($2 & " #bit ") > 0 AND tenant = $1 " \
    "AND state = '" state "' AND number <= $3 ORDER BY number DESC LIMIT $4) AS " state

/* Newest first. Each state has its own stretch of the index, so a page costs the same however rare it is. */
CallStatus job_list(const Operation *operation)
{
    enum { STATES, FROM, COUNT };
    /* clang-format off */
    static const char sql[] =
        NEWEST("queued", 1) " UNION ALL " NEWEST("running", 2) " UNION ALL "
        NEWEST("succeeded", 4) " UNION ALL " NEWEST("failed", 8) " UNION ALL "
        NEWEST("cancelled", 16) " UNION ALL " NEWEST("interrupted", 32) " ORDER BY number DESC LIMIT $4";
    /* clang-format on */
    Database *database = operation->database;
    const Field *given = operation->fields;
    buf_add_c(operation->reply, "{\"jobs\":[");
    bool row = database_query(
        database, sql,
        FIELDS(operation->tenant, given[STATES], given[FROM], FIELD_NUMBER(given[COUNT].number + 1)));
    for (int64_t listed = 0; row && listed < given[COUNT].number; listed++, row = database_next(database)) {
        operation_separate(operation);
        write_summary(operation);
        buf_add_char(operation->reply, '}');
    }
    if (row)
        buf_printf(operation->reply, "],\"next\":\"%lld\"}",
                   (long long)database_number(database, AFTER_SUMMARY));
    return operation_answer(operation, CALL_OK, row ? "" : "],\"next\":null}");
}

CallStatus job_delete(const Operation *operation)
{
    Database *database = operation->database;
    Field id = operation->fields[0];
    if (database_query(
            database,
            "DELETE FROM jobs WHERE id = $2 AND tenant = $1 AND finished_ms IS NOT NULL RETURNING bytes",
            FIELDS(operation->tenant, id))) {
        usage_refund(operation, database_number(database, 0));
        return operation_answer(operation, CALL_OK, "{\"ok\":true}");
    }
    if (database_query(database, "SELECT 1 FROM jobs WHERE id = $2 AND tenant = $1",
                       FIELDS(operation->tenant, id)))
        return operation_answer(operation, CALL_CONFLICT, "The job has not finished; cancel it first");
    return not_found(operation);
}
