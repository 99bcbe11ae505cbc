/* Recorded PTC-Lisp runs (declared in operations.h). Runs in the store. A run is kept or removed whole. */
#include "broker/store/operations.h"

#include "lib/timestamp.h"
#include "policy/inspection.h"

#include <inttypes.h>

enum { REMOVED_AT_ONCE_MAX = 1000, REMOVED_AT_ONCE_MAX_BYTES = 64 * MIB, PAGE_MAX_BYTES = 4 * MIB };

typedef struct {
    Field position;
    int64_t bytes, items;
    InspectionLevel level;
} Recorded;

#define RUN_COLUMNS "id, started_ms, expires_ms, outcome, level, bytes, position, items"

/* Leaves its row, of RUN_COLUMNS, to be read. */
static bool find_run(const Operation *operation, Field id, Recorded *run)
{
    Database *database = operation->database;
    if (!database_query(database,
                        "SELECT " RUN_COLUMNS " FROM inspected_runs WHERE tenant = $1 AND id = $2 "
                        "AND expires_ms > $3",
                        FIELDS(operation->tenant, id, FIELD_NUMBER(operation->now_ms))))
        return false;
    *run = (Recorded){FIELD_NUMBER(database_number(database, 6)), database_number(database, 5),
                      database_number(database, 7), (InspectionLevel)database_number(database, 4)};
    return true;
}

static CallStatus refuse_unknown(const Operation *operation)
{
    return operation_answer(operation, CALL_NOT_FOUND, "no such run is recorded; it may have expired");
}

/* Returns the tenant's new total. */
static int64_t count_bytes(const Operation *operation, int64_t bytes)
{
    return database_query(operation->database,
                          "UPDATE usage SET inspection_bytes = inspection_bytes + $2 WHERE tenant = $1 "
                          "RETURNING inspection_bytes",
                          FIELDS(operation->tenant, FIELD_NUMBER(bytes)))
               ? database_number(operation->database, 0)
               : 0;
}

/* Removes the runs that expire first, no later than `by_ms`, until `wanted` bytes are free. */
static bool remove_runs(const Operation *operation, int64_t by_ms, Field spared, int64_t wanted)
{
    Database *database = operation->database;
    int64_t freed = 0;
    int count = 0;
    for (; freed < wanted && count < REMOVED_AT_ONCE_MAX &&
           database_query(database,
                          "DELETE FROM inspected_runs WHERE position = (SELECT position FROM inspected_runs "
                          "WHERE tenant = $1 AND expires_ms <= $2 AND position <> $3 "
                          "ORDER BY expires_ms LIMIT 1) RETURNING position, bytes",
                          FIELDS(operation->tenant, FIELD_NUMBER(by_ms), spared));
         count++) {
        freed += database_number(database, 1);
        database_query(database, "DELETE FROM inspected_items WHERE run = $1",
                       FIELDS(FIELD_NUMBER(database_number(database, 0))));
    }
    if (count) {
        usage_refund(operation, freed);
        count_bytes(operation, -freed);
    }
    return freed >= wanted || count == REMOVED_AT_ONCE_MAX;
}

bool inspection_expire(const Operation *operation)
{
    return remove_runs(operation, operation->now_ms, FIELD_NUMBER(ABSENT), REMOVED_AT_ONCE_MAX_BYTES);
}

enum { ADD_ID, ADD_OUTCOME, ADD_ITEMS, ADD_LEVEL, ADD_KEEP_MS, ADD_OWN_QUOTA, ADD_STORAGE_QUOTA };

static int64_t cost_of(Str items)
{
    int64_t bytes = 0;
    for (Field item[3]; items.len && fields_take(&items, "ttt", item);)
        bytes += usage_cost(item, COUNT_OF(item));
    return bytes;
}

static void insert_run(const Operation *operation, Recorded *run)
{
    const Field *given = operation->fields;
    if (database_query(
            operation->database,
            "INSERT INTO inspected_runs (tenant, id, started_ms, expires_ms, level, outcome, bytes, "
            "items) VALUES ($1, $2, $3, $4, $5, $6, 0, 0) RETURNING position",
            FIELDS(operation->tenant, given[ADD_ID], FIELD_NUMBER(operation->now_ms),
                   FIELD_NUMBER(operation->now_ms + given[ADD_KEEP_MS].number), given[ADD_LEVEL],
                   given[ADD_OUTCOME])))
        run->position = FIELD_NUMBER(database_number(operation->database, 0));
}

static void insert_items(const Operation *operation, Recorded *run, int64_t bytes)
{
    Str items = operation->fields[ADD_ITEMS].text;
    for (Field item[3]; items.len && fields_take(&items, "ttt", item);)
        database_query(operation->database, "INSERT INTO inspected_items VALUES ($1, $2, $3, $4, $5, $6)",
                       FIELDS(run->position, item[0], FIELD_NUMBER(run->items++), item[1],
                              FIELD_NUMBER((int64_t)item[2].text.len), item[2]));
    database_query(
        operation->database,
        "UPDATE inspected_runs SET outcome = $2, bytes = bytes + $3, items = $4 WHERE position = $1",
        FIELDS(run->position, operation->fields[ADD_OUTCOME], FIELD_NUMBER(bytes), FIELD_NUMBER(run->items)));
}

/* A run's later parts are refused once its first is gone, so that a remnant never looks whole. */
CallStatus inspection_add(const Operation *operation)
{
    const Field *given = operation->fields;
    Recorded run = {0};
    bool is_first = given[ADD_LEVEL].number != ABSENT;
    if (!is_first && !find_run(operation, given[ADD_ID], &run))
        return refuse_unknown(operation);
    int64_t bytes = cost_of(given[ADD_ITEMS].text) + (is_first ? ROW_OVERHEAD_BYTES : 0);
    if (run.bytes + bytes > given[ADD_OWN_QUOTA].number)
        return operation_answer(operation, CALL_OVER_QUOTA,
                                "the run's record is larger than inspection_bytes");
    if (!usage_charge(operation, bytes, given[ADD_STORAGE_QUOTA].number))
        return CALL_OVER_QUOTA;
    if (is_first)
        insert_run(operation, &run);
    insert_items(operation, &run, bytes);
    remove_runs(operation, INT64_MAX, run.position,
                count_bytes(operation, bytes) - given[ADD_OWN_QUOTA].number);
    return operation_answer(operation, CALL_OK, "null");
}

/* From a row of RUN_COLUMNS. It leaves the object open. */
static void write_run(const Operation *operation)
{
    Database *database = operation->database;
    Buf *reply = operation->reply;
    Str outcome = database_text(database, 3);
    buf_printf(reply, "{\"run_id\":\"%.*s\",\"started_at\":", STR_ARG(database_text(database, 0)));
    timestamp_write(reply, database_number(database, 1));
    buf_add_c(reply, ",\"expires_at\":");
    timestamp_write(reply, database_number(database, 2));
    buf_printf(reply, ",\"complete\":%s,\"outcome\":\"%.*s\",\"private\":%s,\"bytes\":%" PRId64,
               outcome.len ? "true" : "false", STR_ARG(outcome.len ? outcome : STR("unknown")),
               database_number(database, 4) == INSPECTION_PRIVATE ? "true" : "false",
               database_number(database, 5));
}

static CallStatus end_page(const Operation *operation, int64_t omitted, Str cursor)
{
    buf_printf(operation->reply, "],\"truncated\":%s,\"omitted_count\":%" PRId64 ",\"next_cursor\":",
               omitted > 0 ? "true" : "false", max_i64(omitted, 0));
    if (omitted > 0)
        buf_printf(operation->reply, "\"%.*s\"}", STR_ARG(cursor));
    return operation_answer(operation, CALL_OK, omitted > 0 ? "" : "null}");
}

#define OLDER_RUNS "FROM inspected_runs WHERE tenant = $1 AND expires_ms > $2 AND position < $3"

/* Newest first. The cursor is a run's id, since a position would tell of other tenants' runs. */
CallStatus inspection_list(const Operation *operation)
{
    Database *database = operation->database;
    Field now = FIELD_NUMBER(operation->now_ms);
    Recorded after = {.position = FIELD_NUMBER(INT64_MAX)};
    AUTO_BUF Buf last = {0};
    if (operation->fields[0].text.len && !find_run(operation, operation->fields[0], &after))
        return refuse_unknown(operation);
    int64_t left = database_query(database, "SELECT COUNT(*) " OLDER_RUNS,
                                  FIELDS(operation->tenant, now, after.position))
                       ? database_number(database, 0)
                       : 0;
    buf_add_c(operation->reply, "{\"items\":[");
    for (bool row =
             database_query(database, "SELECT " RUN_COLUMNS " " OLDER_RUNS " ORDER BY position DESC LIMIT $4",
                            FIELDS(operation->tenant, now, after.position, operation->fields[1]));
         row; row = database_next(database), left--) {
        operation_separate(operation);
        write_run(operation);
        buf_add_char(operation->reply, '}');
        last.len = 0;
        buf_add(&last, database_text(database, 0));
    }
    return end_page(operation, left, buf_str(&last));
}

#define ITEMS_FROM                                                                                           \
    "FROM inspected_items WHERE run = $1 AND collection = $2 AND number >= $3 AND ($4 = 0 OR id = $5)"

static int64_t count_items(Database *database, const Field *selection, size_t count)
{
    return database_query(database, "SELECT COUNT(*) " ITEMS_FROM, selection, count)
               ? database_number(database, 0)
               : 0;
}

CallStatus inspection_describe(const Operation *operation)
{
    Recorded run;
    if (!find_run(operation, operation->fields[0], &run))
        return refuse_unknown(operation);
    InspectionLevel level = (InspectionLevel)min_i64(run.level, operation->fields[1].number);
    write_run(operation);
    buf_add_c(operation->reply, ",\"collections\":{");
    for (Collection collection = 0; collection < COLLECTION_COUNT && inspection_covers(level, collection);
         collection++) {
        const char *name = collection_names[collection];
        buf_printf(
            operation->reply, "%s\"%s\":%" PRId64, collection ? "," : "", name,
            count_items(operation->database, FIELDS(run.position, FIELD_TEXT(str_from(name)), FIELD_NUMBER(0),
                                                    FIELD_NUMBER(0), FIELD_TEXT(STR("")))));
    }
    return operation_answer(operation, CALL_OK, "}}");
}

CallStatus inspection_page(const Operation *operation)
{
    enum { RUN, COLLECTION, ID, START, LIMIT };
    Database *database = operation->database;
    const Field *given = operation->fields;
    Recorded run;
    if (!find_run(operation, given[RUN], &run))
        return refuse_unknown(operation);
    if (!inspection_covers(run.level, collection_named(given[COLLECTION].text)))
        return operation_answer(operation, CALL_NOT_FOUND, "only this run's activity was kept");
    Field by_id = FIELD_NUMBER(given[ID].text.len > 0);
    int64_t left =
        count_items(database, FIELDS(run.position, given[COLLECTION], given[START], by_id, given[ID]));
    AUTO_BUF Buf cursor = {0};
    buf_add_c(operation->reply, "{\"items\":[");
    for (bool row =
             database_query(database,
                            "WITH page AS MATERIALIZED (SELECT number AS position, bytes " ITEMS_FROM
                            " ORDER BY number LIMIT $6) "
                            "SELECT number, item FROM inspected_items WHERE run = $1 AND collection = $2 AND "
                            "number IN (" FIRST_WITHIN("page", "position", "$7") ") ORDER BY number",
                            FIELDS(run.position, given[COLLECTION], given[START], by_id, given[ID],
                                   given[LIMIT], FIELD_NUMBER(PAGE_MAX_BYTES)));
         row; row = database_next(database), left--) {
        operation_separate(operation);
        buf_add(operation->reply, database_text(database, 1));
        cursor.len = 0;
        buf_printf(&cursor, "%" PRId64, database_number(database, 0) + 1);
    }
    return end_page(operation, left, buf_str(&cursor));
}
