/*
 * Durable queues (declared in operations.h). Runs in the store. A message stays until it is acknowledged;
 * taking it only hides it for a while, under a receipt that the next taking replaces.
 */
#include "broker/store/operations.h"

#include "lib/uuid.h"

CallStatus queue_put(const Operation *operation)
{
    int64_t quota = operation->fields[0].number;
    Field queue = operation->fields[1];
    Field payload = operation->fields[2];
    int64_t bytes = usage_cost(FIELDS(queue, payload));
    if (!usage_charge(operation, bytes, quota))
        return CALL_OVER_QUOTA;
    Uuid id = uuid_new();
    /* Visible from time zero, so that the order of new messages does not depend on the clock. */
    database_query(
        operation->database,
        "INSERT INTO messages (tenant, queue, id, visible_at_ms, deliveries, bytes, payload) VALUES ($1, $2, "
        "$3, 0, 0, $4, $5)",
        FIELDS(operation->tenant, queue, FIELD_TEXT(str_from(id.text)), FIELD_NUMBER(bytes), payload));
    database_query(operation->database,
                   "INSERT INTO queues VALUES ($1, $2, 1) ON CONFLICT (tenant, queue) DO UPDATE SET length = "
                   "queues.length + 1",
                   FIELDS(operation->tenant, queue));
    buf_printf(operation->reply, "\"%s\"", id.text);
    return CALL_OK;
}

CallStatus queue_get(const Operation *operation)
{
    Database *database = operation->database;
    Field queue = operation->fields[0];
    Field now = FIELD_NUMBER(operation->now_ms);
    Uuid receipt = uuid_new();
    /* Messages whose time is up go back to their places in the line; a few at a time, as each row is
     * rewritten. */
    database_query(database,
                   "UPDATE messages SET visible_at_ms = 0 WHERE position IN (SELECT position FROM messages "
                   "WHERE tenant = $1 AND queue = $2 AND visible_at_ms BETWEEN 1 AND $3 ORDER BY "
                   "visible_at_ms, position LIMIT 4)",
                   FIELDS(operation->tenant, queue, now));
    if (!database_query(database,
                        "UPDATE messages SET visible_at_ms = $3, receipt = $4, deliveries = deliveries + 1 "
                        "WHERE position = ("
                        "SELECT position FROM messages WHERE tenant = $1 AND queue = $2 AND visible_at_ms = "
                        "0 ORDER BY position LIMIT 1) "
                        "RETURNING id, deliveries, payload",
                        FIELDS(operation->tenant, queue,
                               FIELD_NUMBER(now.number + operation->fields[1].number),
                               FIELD_TEXT(str_from(receipt.text))))) {
        buf_add_c(operation->reply, "null");
        return CALL_OK;
    }
    buf_printf(operation->reply, "{\"id\":\"%s\",\"receipt\":\"%s\",\"deliveries\":%lld,\"payload\":",
               database_text(database, 0).ptr, receipt.text, (long long)database_number(database, 1));
    buf_add(operation->reply, database_text(database, 2));
    buf_add_char(operation->reply, '}');
    return CALL_OK;
}

CallStatus queue_ack(const Operation *operation)
{
    Database *database = operation->database;
    Field queue = operation->fields[0];
    bool found = database_query(
        database, "DELETE FROM messages WHERE receipt = $3 AND tenant = $1 AND queue = $2 RETURNING bytes",
        FIELDS(operation->tenant, queue, operation->fields[1]));
    if (found) {
        usage_refund(operation, database_number(database, 0));
        database_query(database, "UPDATE queues SET length = length - 1 WHERE tenant = $1 AND queue = $2",
                       FIELDS(operation->tenant, queue));
        database_query(database, "DELETE FROM queues WHERE tenant = $1 AND queue = $2 AND length = 0",
                       FIELDS(operation->tenant, queue));
    }
    buf_add_c(operation->reply, found ? "true" : "false");
    return CALL_OK;
}

CallStatus queue_len(const Operation *operation)
{
    Database *database = operation->database;
    bool found = database_query(database, "SELECT length FROM queues WHERE tenant = $1 AND queue = $2",
                                FIELDS(operation->tenant, operation->fields[0]));
    buf_printf(operation->reply, "%lld", found ? (long long)database_number(database, 0) : 0);
    return CALL_OK;
}
