/* The store's format (declared in database.h). A store in a later format than ours is left as it is. */
#include "broker/store/database.h"

#include "lib/embedded.h"

extern const EmbeddedFile embedded_schema[]; /* File N takes a store from format N - 1 to format N. */

int64_t database_format(void)
{
    int64_t count = 0;
    while (embedded_schema[count].path)
        count++;
    return count;
}

void database_migrate(Database *database)
{
    database_begin(database);
    database_lock(database, STR("the format")); /* No tenant's name has a space. */
    database_apply(database, STR("CREATE TABLE IF NOT EXISTS format (version BIGINT NOT NULL)"));
    database_query(database, "INSERT INTO format SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM format)", NULL, 0);
    int64_t format =
        database_query(database, "SELECT version FROM format", NULL, 0) ? database_number(database, 0) : 0;
    if (format < 0 || format > database_format())
        fatal("the store has format %lld, and this release reads up to %lld; upgrade ainl-supervisor",
              (long long)format, (long long)database_format());
    for (; format < database_format(); format++) {
        database_apply(database, embedded_schema[format].contents);
        database_query(database, "UPDATE format SET version = version + 1", NULL, 0);
    }
    Error err;
    if (database_commit(database, &err) != COMMIT_DONE)
        fatal("%s", err.message);
}
