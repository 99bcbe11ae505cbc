/* Stored workflows and modules (declared in operations.h). Runs in the store, to which both are only text. */
#include "broker/store/operations.h"

#include "lib/json.h"
#include "lib/timestamp.h"

enum { KIND, NAME, BODY, SCHEDULES, QUOTA };
enum { DOCUMENTS_MAX = 10000 }; /* Of each kind, for each tenant: a list of them is one reply. */

static CallStatus not_found(const Operation *operation, Str kind)
{
    buf_printf(operation->reply, "%.*s not found", STR_ARG(kind));
    return CALL_NOT_FOUND;
}

/* From a row whose first columns are cron and next_ms. */
static void write_schedule(const Operation *operation)
{
    operation_separate(operation);
    buf_add_c(operation->reply, "{\"cron\":");
    json_write_string(operation->reply, database_text(operation->database, 0));
    buf_add_c(operation->reply, ",\"next_at\":");
    timestamp_write(operation->reply, database_number(operation->database, 1));
    buf_add_char(operation->reply, '}');
}

static void write_schedules(const Operation *operation, Field workflow)
{
    Database *database = operation->database;
    buf_add_c(operation->reply, "\"schedules\":[");
    for (bool row = database_query(
             database,
             "SELECT cron, next_ms FROM schedules WHERE tenant = $1 AND workflow = $2 ORDER BY position",
             FIELDS(operation->tenant, workflow));
         row; row = database_next(database))
        write_schedule(operation);
    buf_add_char(operation->reply, ']');
}

CallStatus stored_put(const Operation *operation)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    bool is_workflow = str_is(given[KIND].text, "workflow");
    int64_t bytes = usage_cost(given, SCHEDULES + 1);
    bool found =
        database_query(database, "SELECT bytes FROM documents WHERE tenant = $1 AND kind = $2 AND name = $3",
                       FIELDS(operation->tenant, given[KIND], given[NAME]));
    int64_t old_bytes = found ? database_number(database, 0) : 0;
    if (!found &&
        database_query(database, "SELECT COUNT(*) FROM documents WHERE tenant = $1 AND kind = $2",
                       FIELDS(operation->tenant, given[KIND])) &&
        database_number(database, 0) >= DOCUMENTS_MAX)
        return operation_answer(operation, CALL_OVER_QUOTA,
                                "A tenant may store 10000 workflows and 10000 modules");
    if (!schedules_check(operation, given[SCHEDULES].text))
        return CALL_BAD_ARGUMENTS;
    if (!usage_charge(operation, bytes - old_bytes, given[QUOTA].number))
        return CALL_OVER_QUOTA;
    database_query(
        database,
        "INSERT INTO documents (tenant, kind, name, updated_ms, bytes, body) VALUES ($1, $2, $3, $4, $5, $6) "
        "ON CONFLICT (tenant, kind, name) DO UPDATE SET updated_ms = $4, bytes = $5, body = $6",
        FIELDS(operation->tenant, given[KIND], given[NAME], FIELD_NUMBER(operation->now_ms),
               FIELD_NUMBER(bytes), given[BODY]));
    buf_printf(operation->reply, "{\"ok\":true,\"created\":%s%s", found ? "false" : "true",
               is_workflow ? "," : "");
    if (is_workflow) {
        schedules_replace(operation, given[NAME], given[SCHEDULES].text);
        write_schedules(operation, given[NAME]);
    }
    return operation_answer(operation, CALL_OK, "}");
}

CallStatus stored_get(const Operation *operation)
{
    const Field *given = operation->fields;
    if (!database_query(operation->database,
                        "SELECT body FROM documents WHERE tenant = $1 AND kind = $2 AND name = $3",
                        FIELDS(operation->tenant, given[KIND], given[NAME])))
        return not_found(operation, given[KIND].text);
    buf_add(operation->reply, database_text(operation->database, 0));
    return CALL_OK;
}

/* Writes the document whose rows begin here, one for each of its schedules. True if more rows follow. */
static bool write_listed(const Operation *operation, bool is_workflow)
{
    enum { CRON, NEXT, LISTED_NAME, UPDATED, TOKEN, POSITION };
    Database *database = operation->database;
    Buf *out = operation->reply;
    operation_separate(operation);
    buf_add_c(out, "{\"name\":");
    json_write_string(out, database_text(database, LISTED_NAME));
    buf_add_c(out, ",\"updated_at\":");
    timestamp_write(out, database_number(database, UPDATED));
    if (is_workflow)
        buf_printf(out, ",\"has_token\":%s,\"schedules\":[",
                   database_is_null(database, TOKEN) ? "false" : "true");
    bool row = true;
    for (int64_t position = database_number(database, POSITION);
         row && database_number(database, POSITION) == position; row = database_next(database))
        if (!database_is_null(database, CRON))
            write_schedule(operation);
    buf_add_c(out, is_workflow ? "]}" : "}");
    return row;
}

CallStatus stored_list(const Operation *operation)
{
    Field kind = operation->fields[KIND];
    buf_printf(operation->reply, "{\"%.*ss\":[", STR_ARG(kind.text));
    bool row = database_query(
        operation->database,
        "SELECT s.cron, s.next_ms, d.name, d.updated_ms, d.token_sha256, d.position FROM documents AS d "
        "LEFT JOIN schedules AS s ON s.tenant = d.tenant AND s.workflow = d.name AND d.kind = 'workflow' "
        "WHERE d.tenant = $1 AND d.kind = $2 ORDER BY d.name, s.position",
        FIELDS(operation->tenant, kind));
    while (row)
        row = write_listed(operation, str_is(kind.text, "workflow"));
    return operation_answer(operation, CALL_OK, "]}");
}

CallStatus stored_delete(const Operation *operation)
{
    const Field *given = operation->fields;
    if (!database_query(operation->database,
                        "DELETE FROM documents WHERE tenant = $1 AND kind = $2 AND name = $3 RETURNING bytes",
                        FIELDS(operation->tenant, given[KIND], given[NAME])))
        return not_found(operation, given[KIND].text);
    usage_refund(operation, database_number(operation->database, 0));
    if (str_is(given[KIND].text, "workflow"))
        schedules_replace(operation, given[NAME], STR(""));
    return operation_answer(operation, CALL_OK, "{\"ok\":true}");
}

CallStatus token_set(const Operation *operation)
{
    if (!database_query(operation->database,
                        "UPDATE documents SET token_sha256 = NULLIF($3, '') WHERE tenant = $1 AND kind = "
                        "'workflow' AND name = $2 RETURNING 1",
                        FIELDS(operation->tenant, operation->fields[0], operation->fields[1])))
        return not_found(operation, STR("workflow"));
    return operation_answer(operation, CALL_OK, "{\"ok\":true}");
}

CallStatus token_find(const Operation *operation)
{
    Database *database = operation->database;
    if (!database_query(database, "SELECT tenant, body FROM documents WHERE token_sha256 = $2 AND name = $1",
                        FIELDS(operation->fields[0], operation->fields[1])))
        return not_found(operation, STR("workflow"));
    fields_write(operation->reply,
                 FIELDS(FIELD_TEXT(database_text(database, 0)), FIELD_TEXT(database_text(database, 1))));
    return CALL_OK;
}
