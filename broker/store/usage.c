/* Each tenant's stored bytes (declared in operation.h). Runs in the store. */
#include "broker/store/operation.h"

static void add(const Operation *operation, int64_t bytes)
{
    database_query(
        operation->database,
        "INSERT INTO usage VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET bytes = usage.bytes + $2",
        FIELDS(operation->tenant, FIELD_NUMBER(bytes)));
}

bool usage_charge(const Operation *operation, int64_t bytes, int64_t quota)
{
    Database *database = operation->database;
    int64_t used =
        database_query(database, "SELECT bytes FROM usage WHERE tenant = $1", FIELDS(operation->tenant))
            ? database_number(database, 0)
            : 0;
    if (bytes > 0 && bytes > quota - used) {
        buf_printf(operation->reply, "storage quota exceeded: %lld of %lld bytes are in use", (long long)used,
                   (long long)quota);
        return false;
    }
    add(operation, bytes);
    return true;
}

void usage_refund(const Operation *operation, int64_t bytes)
{
    add(operation, -bytes);
}
