/* What each tenant has stored and used (declared in operations.h). Runs in the store. */
#include "broker/store/operations.h"

int64_t usage_cost(const Field *fields, size_t count)
{
    size_t bytes = ROW_OVERHEAD_BYTES;
    for (size_t i = 0; i < count; i++)
        bytes += fields[i].text.len;
    return (int64_t)bytes;
}

static void add_bytes(Database *database, Field tenant, int64_t bytes)
{
    database_query(database,
                   "INSERT INTO usage (tenant, bytes) VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET "
                   "bytes = usage.bytes + $2",
                   FIELDS(tenant, FIELD_NUMBER(bytes)));
}

bool usage_charge(const Operation *operation, int64_t bytes, int64_t quota)
{
    Database *database = operation->database;
    bool known =
        bytes > 0 && database_query(database, "SELECT bytes + folder_bytes FROM usage WHERE tenant = $1",
                                    FIELDS(operation->tenant));
    int64_t used = known ? database_number(database, 0) : 0;
    if (bytes > 0 && bytes > quota - used) {
        buf_printf(operation->reply, "storage quota exceeded: %lld of %lld bytes are in use", (long long)used,
                   (long long)quota);
        return false;
    }
    add_bytes(database, operation->tenant, bytes);
    return true;
}

void usage_refund(const Operation *operation, int64_t bytes)
{
    add_bytes(operation->database, operation->tenant, -bytes);
}

CallStatus usage_folder(const Operation *operation)
{
    Database *database = operation->database;
    if (operation->fields[0].number != ABSENT)
        database_query(database,
                       "INSERT INTO usage (tenant, folder_bytes) VALUES ($1, $2) ON CONFLICT (tenant) DO "
                       "UPDATE SET folder_bytes = $2 WHERE usage.folder_bytes <> $2",
                       FIELDS(operation->tenant, operation->fields[0]));
    bool known =
        database_query(database, "SELECT bytes FROM usage WHERE tenant = $1", FIELDS(operation->tenant));
    buf_printf(operation->reply, "%lld", known ? (long long)database_number(database, 0) : 0);
    return CALL_OK;
}

CallStatus usage_add(const Operation *operation)
{
    static const char *const names[] = {"runs",       "cpu_ms",        "calls",
                                        "call_bytes", "storage_bytes", "unfinished_jobs"};
    Database *database = operation->database;
    const Field *more = operation->fields;
    bool found = database_query(
        database,
        "INSERT INTO usage (tenant, runs, cpu_us, calls, call_bytes) VALUES ($1, $2, $3, $4, $5) ON CONFLICT "
        "(tenant) DO UPDATE SET "
        "runs = usage.runs + $2, cpu_us = usage.cpu_us + $3, calls = usage.calls + $4, call_bytes = "
        "usage.call_bytes + $5 "
        "RETURNING runs, cpu_us / 1000, calls, call_bytes, bytes + folder_bytes, unfinished_jobs",
        FIELDS(operation->tenant, more[0], more[1], more[2], more[3]));
    for (int i = 0; found && i < (int)COUNT_OF(names); i++)
        buf_printf(operation->reply, "%c\"%s\":%lld", i ? ',' : '{', names[i],
                   (long long)database_number(database, i));
    return operation_answer(operation, CALL_OK, "}");
}
