/* The cache (declared in operations.h). Runs in the store. An entry stays until it expires or is deleted. */
#include "broker/store/operations.h"

enum { NAMESPACE, KEY, VALUE, TTL_MS, QUOTA };

CallStatus cache_get(const Operation *operation)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    bool found = database_query(
        database,
        "SELECT value FROM cache WHERE tenant = $1 AND namespace = $2 AND key = $3 AND (expires_ms IS NULL "
        "OR expires_ms > $4)",
        FIELDS(operation->tenant, given[NAMESPACE], given[KEY], FIELD_NUMBER(operation->now_ms)));
    buf_add(operation->reply, found ? database_text(database, 0) : STR("null"));
    return CALL_OK;
}

CallStatus cache_set(const Operation *operation)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    int64_t bytes = usage_cost(
        FIELDS(given[NAMESPACE], given[KEY], given[KEY], given[VALUE])); /* The index holds the key again. */
    bool found =
        database_query(database, "SELECT bytes FROM cache WHERE tenant = $1 AND namespace = $2 AND key = $3",
                       FIELDS(operation->tenant, given[NAMESPACE], given[KEY]));
    if (!usage_charge(operation, bytes - (found ? database_number(database, 0) : 0), given[QUOTA].number))
        return CALL_OVER_QUOTA;
    database_query(database,
                   "INSERT INTO cache (tenant, namespace, key, expires_ms, bytes, value) VALUES ($1, $2, $3, "
                   "NULLIF($4, 0) + $5, $6, $7) "
                   "ON CONFLICT (tenant, namespace, key) DO UPDATE SET expires_ms = excluded.expires_ms, "
                   "bytes = $6, value = $7",
                   FIELDS(operation->tenant, given[NAMESPACE], given[KEY], given[TTL_MS],
                          FIELD_NUMBER(operation->now_ms), FIELD_NUMBER(bytes), given[VALUE]));
    return operation_answer(operation, CALL_OK, "null");
}

CallStatus cache_delete(const Operation *operation)
{
    Database *database = operation->database;
    bool found = database_query(
        database,
        "DELETE FROM cache WHERE tenant = $1 AND namespace = $2 AND key = $3 RETURNING bytes, expires_ms",
        FIELDS(operation->tenant, operation->fields[NAMESPACE], operation->fields[KEY]));
    bool was_live =
        found && (database_is_null(database, 1) || database_number(database, 1) > operation->now_ms);
    if (found)
        usage_refund(operation, database_number(database, 0));
    return operation_answer(operation, CALL_OK, was_live ? "true" : "false");
}
