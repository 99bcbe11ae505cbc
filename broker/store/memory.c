/*
 * Memory records (declared in operations.h). Runs in the store, which never parses a payload. A record's
 * `entries` are rows of their own, so that appending does not rewrite what is there. An expired record cannot
 * be read, and stays until it is pruned or replaced.
 */
#include "broker/store/operations.h"

#include "lib/json.h"
#include "lib/timestamp.h"

enum { PAGE_ROWS = 500, SHORT_TAGS_MAX_BYTES = 4096, ENTRY_OVERHEAD_BYTES = 64 };

typedef struct {
    bool exists, is_live;
    int64_t position, bytes, entries;
} Record;

static Record find(const Operation *operation)
{
    Database *database = operation->database;
    const Field *key = operation->fields;
    if (!database_query(database,
                        "SELECT position, bytes, entries, expires_ms FROM records WHERE tenant = $1 AND "
                        "namespace = $2 AND kind = $3 AND id = $4",
                        FIELDS(operation->tenant, key[RECORD_NAMESPACE], key[RECORD_KIND], key[RECORD_ID])))
        return (Record){0};
    bool is_live = database_is_null(database, 3) || database_number(database, 3) > operation->now_ms;
    return (Record){true, is_live, database_number(database, 0), database_number(database, 1),
                    database_number(database, 2)};
}

static void erase(const Operation *operation, Record record)
{
    database_query(operation->database, "DELETE FROM entries WHERE record = $1",
                   FIELDS(FIELD_NUMBER(record.position)));
    database_query(operation->database, "DELETE FROM records WHERE position = $1",
                   FIELDS(FIELD_NUMBER(record.position)));
}

/* What stands between the brackets of the `entries` list. */
static Field given_items(const Operation *operation)
{
    Str list = operation->fields[RECORD_ENTRIES].text;
    return FIELD_TEXT(str_slice(list, 1, list.len - (list.len > 0)));
}

static void add_items(const Operation *operation, int64_t position, int64_t number)
{
    database_query(operation->database, "INSERT INTO entries VALUES ($1, $2, $3)",
                   FIELDS(FIELD_NUMBER(position), FIELD_NUMBER(number), given_items(operation)));
}

static CallStatus answer_written(const Operation *operation, const char *members)
{
    buf_printf(operation->reply, "{\"ok\":true,%s\"updated_at\":", members);
    timestamp_write(operation->reply, operation->now_ms);
    return operation_answer(operation, CALL_OK, "}");
}

/* A record that is replaced keeps its time of creation, from which its time to live counts. */
static bool replace(const Operation *operation, Record old)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    int64_t bytes = usage_cost(given, RECORD_TAGS + 1);
    if (!usage_charge(operation, bytes - old.bytes, given[RECORD_QUOTA].number))
        return false;
    bool kept = old.is_live && database_query(database, "SELECT created_ms FROM records WHERE position = $1",
                                              FIELDS(FIELD_NUMBER(old.position)));
    int64_t created_ms = kept ? database_number(database, 0) : operation->now_ms;
    int64_t entries = given[RECORD_ENTRIES].text.len ? given_items(operation).text.len > 0 : ABSENT;
    if (old.exists)
        erase(operation, old);
    bool added = database_query(
        database,
        "INSERT INTO records (tenant, namespace, kind, id, created_ms, updated_ms, expires_ms, bytes, "
        "valid_at_ms, source, tags, metadata, entries, payload) "
        "VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7, -1) + $5, $8, NULLIF($9, -1), $10, $11, $12, $13, $14) "
        "RETURNING position",
        FIELDS(operation->tenant, given[RECORD_NAMESPACE], given[RECORD_KIND], given[RECORD_ID],
               FIELD_NUMBER(created_ms), FIELD_NUMBER(operation->now_ms), given[RECORD_TTL_MS],
               FIELD_NUMBER(bytes), given[RECORD_VALID_AT_MS], given[RECORD_SOURCE], given[RECORD_TAGS],
               given[RECORD_METADATA], FIELD_NUMBER(entries), given[RECORD_PAYLOAD]));
    if (added && entries > 0)
        add_items(operation, database_number(database, 0), 0);
    return true;
}

CallStatus memory_put(const Operation *operation)
{
    Record old = find(operation);
    return replace(operation, old)
               ? answer_written(operation, old.is_live ? "\"created\":false," : "\"created\":true,")
               : CALL_OVER_QUOTA;
}

CallStatus memory_append(const Operation *operation)
{
    Database *database = operation->database;
    const Field *given = operation->fields;
    Record record = find(operation);
    if (!record.is_live)
        return replace(operation, record) ? answer_written(operation, "") : CALL_OVER_QUOTA;
    if (record.entries == ABSENT)
        return operation_answer(operation, CALL_FAILED,
                                "memory.append requires existing payload with 'entries' list");
    Field position = FIELD_NUMBER(record.position);
    bool has_metadata = !str_is(given[RECORD_METADATA].text, "null");
    int64_t more = (int64_t)given_items(operation).text.len + ENTRY_OVERHEAD_BYTES;
    if (has_metadata &&
        database_query(database, "SELECT metadata, source, tags FROM records WHERE position = $1",
                       FIELDS(position)))
        for (int i = 0; i < 3; i++)
            more += (int64_t)given[RECORD_METADATA + i].text.len - (int64_t)database_text(database, i).len;
    if (record.bytes + more > (int64_t)CALL_MAX_BYTES)
        return operation_answer(operation, CALL_FAILED,
                                "the record would be larger than the limit of 16 MiB");
    if (!usage_charge(operation, more, given[RECORD_QUOTA].number))
        return CALL_OVER_QUOTA;
    add_items(operation, record.position, record.entries);
    database_query(database,
                   "UPDATE records SET updated_ms = $2, bytes = bytes + $3, entries = $4, expires_ms = "
                   "COALESCE(NULLIF($5, -1) + created_ms, expires_ms) WHERE position = $1",
                   FIELDS(position, FIELD_NUMBER(operation->now_ms), FIELD_NUMBER(more),
                          FIELD_NUMBER(record.entries + 1), given[RECORD_TTL_MS]));
    if (has_metadata)
        database_query(database,
                       "UPDATE records SET metadata = $2, source = $3, tags = $4, valid_at_ms = NULLIF($5, "
                       "-1) WHERE position = $1",
                       FIELDS(position, given[RECORD_METADATA], given[RECORD_SOURCE], given[RECORD_TAGS],
                              given[RECORD_VALID_AT_MS]));
    return answer_written(operation, "");
}

/* The first columns of both queries below. */
#define SUMMARY_COLUMNS "kind, id, created_ms, updated_ms, expires_ms"
enum { KIND, ID, CREATED, UPDATED, EXPIRES, AFTER_SUMMARY };

static void write_summary(Database *database, Buf *out)
{
    buf_add_c(out, "\"record_kind\":");
    json_write_string(out, database_text(database, KIND));
    buf_add_c(out, ",\"record_id\":");
    json_write_string(out, database_text(database, ID));
    buf_add_c(out, ",\"created_at\":");
    timestamp_write(out, database_number(database, CREATED));
    buf_add_c(out, ",\"updated_at\":");
    timestamp_write(out, database_number(database, UPDATED));
    if (database_is_null(database, EXPIRES))
        buf_add_c(out, ",\"ttl_seconds\":null");
    else
        buf_printf(out, ",\"ttl_seconds\":%lld",
                   (long long)(database_number(database, EXPIRES) - database_number(database, CREATED)) /
                       1000);
}

/* The reply ends with the payload's closing brace; the list goes before it. */
static void write_entries(const Operation *operation, Record record)
{
    Database *database = operation->database;
    Buf *out = operation->reply;
    out->len--;
    buf_add_c(out, str_ends(buf_str(out), "{") ? "\"entries\":[" : ",\"entries\":[");
    for (bool row = database_query(database, "SELECT items FROM entries WHERE record = $1 ORDER BY number",
                                   FIELDS(FIELD_NUMBER(record.position)));
         row; row = database_next(database)) {
        operation_separate(operation);
        buf_add(out, database_text(database, 0));
    }
    buf_add_c(out, "]}");
}

CallStatus memory_get(const Operation *operation)
{
    Database *database = operation->database;
    Buf *out = operation->reply;
    Record record = find(operation);
    if (!record.is_live ||
        !database_query(database,
                        "SELECT " SUMMARY_COLUMNS ", metadata, payload FROM records WHERE position = $1",
                        FIELDS(FIELD_NUMBER(record.position))))
        return operation_answer(operation, CALL_OK, "{\"found\":false,\"record\":null}");
    buf_add_c(out, "{\"found\":true,\"record\":{\"namespace\":");
    json_write_string(out, operation->fields[RECORD_NAMESPACE].text);
    buf_add_char(out, ',');
    write_summary(database, out);
    buf_add_c(out, ",\"metadata\":");
    buf_add(out, database_text(database, AFTER_SUMMARY));
    buf_add_c(out, ",\"payload\":");
    buf_add(out, database_text(database, AFTER_SUMMARY + 1));
    if (record.entries != ABSENT)
        write_entries(operation, record);
    return operation_answer(operation, CALL_OK, "}}");
}

CallStatus memory_delete(const Operation *operation)
{
    Record record = find(operation);
    if (record.exists) {
        erase(operation, record);
        usage_refund(operation, record.bytes);
    }
    return operation_answer(operation, CALL_OK,
                            record.is_live ? "{\"ok\":true,\"deleted\":true}"
                                           : "{\"ok\":true,\"deleted\":false}");
}

/* A page at a time, since every tenant waits while this runs. The adapter asks again until none is left. */
CallStatus memory_prune(const Operation *operation)
{
    Database *database = operation->database;
    AUTO_BUF Buf expired = {0};
    for (bool row = database_query(database,
                                   "SELECT position, bytes FROM records WHERE tenant = $1 AND expires_ms <= "
                                   "$2 AND ($3 = '' OR namespace = $3) LIMIT $4",
                                   FIELDS(operation->tenant, FIELD_NUMBER(operation->now_ms),
                                          operation->fields[0], FIELD_NUMBER(PAGE_ROWS)));
         row; row = database_next(database))
        buf_add_bytes(
            &expired,
            &(Record){.position = database_number(database, 0), .bytes = database_number(database, 1)},
            sizeof(Record));
    const Record *records = (const Record *)expired.ptr;
    size_t count = 0;
    int64_t bytes = 0;
    for (; count < expired.len / sizeof *records && bytes < (int64_t)CALL_MAX_BYTES; count++) {
        erase(operation, records[count]);
        bytes += records[count].bytes;
    }
    if (count)
        usage_refund(operation, bytes);
    buf_printf(operation->reply, "%zu", count);
    return CALL_OK;
}

static bool is_within(Database *database, int column, const Field range[2])
{
    int64_t at_ms = database_number(database, column);
    bool is_open = range[0].number == INT64_MIN && range[1].number == INT64_MAX;
    return is_open ||
           (!database_is_null(database, column) && at_ms >= range[0].number && at_ms <= range[1].number);
}

static bool has_line(Str lines, Str wanted)
{
    while (lines.len)
        if (str_equal(str_cut(&lines, '\n'), wanted))
            return true;
    return false;
}

/* Whether `lines` has all of `wanted`, or any. Wanting none always holds. */
static bool has_lines(Str lines, Str wanted, bool all)
{
    bool holds = true;
    while (wanted.len && (holds = has_line(lines, str_cut(&wanted, '\n'))) == all)
        continue;
    return holds;
}

enum { VALID_AT = AFTER_SUMMARY, SOURCE, TAGS };

static bool has_id_prefix(const Operation *operation)
{
    Str prefix = operation->fields[LIST_ID_PREFIX].text;
    return str_equal(str_slice(database_text(operation->database, ID), 0, prefix.len), prefix);
}

static bool passes_filters(const Operation *operation)
{
    Database *database = operation->database;
    const Field *filters = operation->fields;
    return (database_is_null(database, EXPIRES) || database_number(database, EXPIRES) > operation->now_ms) &&
           has_id_prefix(operation) && is_within(database, CREATED, &filters[LIST_CREATED_FROM]) &&
           is_within(database, UPDATED, &filters[LIST_UPDATED_FROM]) &&
           is_within(database, VALID_AT, &filters[LIST_VALID_FROM]) &&
           has_lines(database_text(database, SOURCE), filters[LIST_SOURCE].text, true) &&
           has_lines(database_text(database, TAGS), filters[LIST_TAGS_ALL].text, true) &&
           has_lines(database_text(database, TAGS), filters[LIST_TAGS_ANY].text, false);
}

/*
 * A later page starts at a kind and an id, which follow the namespace on lines of their own. PostgreSQL sends
 * a page's rows all at once, so long tags come only with the row that it starts at, and are null in any
 * other.
 */
static bool begin_page(const Operation *operation)
{
    const Field *filters = operation->fields;
    Str rest = filters[LIST_NAMESPACE].text;
    Str space = str_cut(&rest, '\n');
    Str kind = rest.len ? str_cut(&rest, '\n') : filters[LIST_KIND].text;
    Str id = rest.len ? rest : filters[LIST_ID_PREFIX].text;
    return database_query(operation->database,
                          "SELECT " SUMMARY_COLUMNS ", valid_at_ms, source, "
                          "CASE WHEN length(tags) <= $6 OR (kind, id) = ($3, $4) THEN tags END "
                          "FROM records WHERE tenant = $1 AND namespace = $2 AND (kind, id) >= ($3, $4) "
                          "ORDER BY kind, id LIMIT $5",
                          FIELDS(operation->tenant, FIELD_TEXT(space), FIELD_TEXT(kind), FIELD_TEXT(id),
                                 FIELD_NUMBER(PAGE_ROWS + 1), FIELD_NUMBER(SHORT_TAGS_MAX_BYTES)));
}

static void write_next_start(const Operation *operation, Buf *out)
{
    Str start = operation->fields[LIST_NAMESPACE].text;
    buf_add(out, str_cut(&start, '\n'));
    for (int column = KIND; column <= ID; column++) {
        buf_add_char(out, '\n');
        buf_add(out, database_text(operation->database, column));
    }
}

/* With a kind, the records that can match lie together. */
static bool is_in_range(const Operation *operation)
{
    Str kind = operation->fields[LIST_KIND].text;
    return kind.len == 0 ||
           (str_equal(database_text(operation->database, KIND), kind) && has_id_prefix(operation));
}

/* In rows: what it takes to read this one, and to compare each of its tags with each that is asked for. */
static int64_t cost_of_row(const Operation *operation, size_t wanted_tags)
{
    return 1 + (int64_t)((database_text(operation->database, TAGS).len * (4 + wanted_tags) +
                          database_text(operation->database, SOURCE).len) /
                         512);
}

static size_t count_lines(Str lines)
{
    size_t count = 0;
    for (; lines.len; count++)
        str_cut(&lines, '\n');
    return count;
}

/*
 * One page, since every tenant waits while this runs. It answers with fields: where the next page starts, or
 * "" if there is none; what is left of the limit and of the offset; and the items, each before a comma.
 */
CallStatus memory_list(const Operation *operation)
{
    const Field *filters = operation->fields;
    int64_t wanted = filters[LIST_LIMIT].number;
    int64_t to_skip = filters[LIST_OFFSET].number;
    int64_t cost = 0;
    size_t wanted_tags = count_lines(filters[LIST_TAGS_ANY].text) + count_lines(filters[LIST_TAGS_ALL].text);
    AUTO_BUF Buf items = {0};
    AUTO_BUF Buf next = {0};
    for (bool row = begin_page(operation); row && wanted > 0 && is_in_range(operation);
         row = database_next(operation->database)) {
        if (cost >= PAGE_ROWS || database_is_null(operation->database, TAGS)) {
            write_next_start(operation, &next);
            break;
        }
        cost += cost_of_row(operation, wanted_tags);
        if (!passes_filters(operation) || to_skip-- > 0)
            continue;
        buf_add_char(&items, '{');
        write_summary(operation->database, &items);
        buf_add_c(&items, "},");
        wanted--;
    }
    fields_write(operation->reply, FIELDS(FIELD_TEXT(buf_str(&next)), FIELD_NUMBER(wanted),
                                          FIELD_NUMBER(max_i64(to_skip, 0)), FIELD_TEXT(buf_str(&items))));
    operation->reply->failed |= items.failed || next.failed;
    return CALL_OK;
}
