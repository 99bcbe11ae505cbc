/* Jobs as their tenant sees them (declared in operations.h). Runs in the store. */
#include "broker/store/operations.h"

#include "lib/json.h"
#include "lib/timestamp.h"

#define SUMMARY_COLUMNS "id, state, attempts, workflow, created_ms, finished_ms"
enum { ID, STATE, ATTEMPTS, WORKFLOW, CREATED, FINISHED, AFTER_SUMMARY };

/* AINL's clients poll until `status` is done, so every final state is that, and `outcome` tells them apart.
 */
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

/* Newest first. A page may be short, or empty, and still have a `next`: a scan for a rare state has an end.
 */
CallStatus job_list(const Operation *operation)
{
    enum { SCANNED_MAX = 50000 };
    Database *database = operation->database;
    Str state = operation->fields[0].text;
    int64_t wanted = operation->fields[2].number;
    buf_add_c(operation->reply, "{\"jobs\":[");
    bool row = database_query(database,
                              "SELECT " SUMMARY_COLUMNS " FROM jobs WHERE tenant = $1 AND position <= "
                              "COALESCE((SELECT position FROM jobs WHERE id = $2 AND tenant = $1), CASE WHEN "
                              "$2 = '' THEN 9223372036854775807 END) ORDER BY position DESC",
                              FIELDS(operation->tenant, operation->fields[1]));
    for (int scanned = 0; row && wanted > 0 && scanned < SCANNED_MAX;
         scanned++, row = database_next(database)) {
        if (state.len && !str_equal(state, database_text(database, STATE)) &&
            !(str_is(state, "done") && !database_is_null(database, FINISHED)))
            continue;
        operation_separate(operation);
        write_summary(operation);
        buf_add_char(operation->reply, '}');
        wanted--;
    }
    if (row)
        buf_printf(operation->reply, "],\"next\":\"%s\"}", database_text(database, ID).ptr);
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
