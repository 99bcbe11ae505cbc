/* The migrations. The format's version is how many of them have been applied. */
#include "broker/store/schema.h"

#include "lib/base.h"

const char *const schema_steps[] = {
    "CREATE TABLE usage (tenant TEXT PRIMARY KEY, bytes BIGINT NOT NULL);"
    "CREATE TABLE messages ("
    "  position INTEGER PRIMARY KEY, tenant TEXT NOT NULL, queue TEXT NOT NULL, id TEXT NOT NULL,"
    "  visible_at_ms BIGINT NOT NULL, receipt TEXT, deliveries BIGINT NOT NULL, bytes BIGINT NOT NULL,"
    "  payload TEXT NOT NULL);"
    "CREATE INDEX messages_in_order ON messages (tenant, queue, visible_at_ms, position);"
    "CREATE UNIQUE INDEX messages_by_receipt ON messages (receipt) WHERE receipt IS NOT NULL;"
    "CREATE TABLE queues (tenant TEXT NOT NULL, queue TEXT NOT NULL, length BIGINT NOT NULL,"
    "  PRIMARY KEY (tenant, queue));",
};

const size_t schema_step_count = COUNT_OF(schema_steps);
