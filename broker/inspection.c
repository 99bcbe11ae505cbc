/*
 * Writing and reading recorded runs. Runs in the broker. The tenant, the run's id and what may be kept all
 * come from the session, so a worker can add only to its own run, and read only its own tenant's.
 */
#include "broker/lisp.h"

/* On refusal it has ended the call. */
static bool admit(Call *call, Collection collection)
{
    if (!inspection_covers(call->tenant->inspection, collection))
        call_fail(call, call_denial(call, "no_inspection"),
                  "%s is not kept for this tenant: its operator sets ptc.inspection to \"private\"",
                  collection_names[collection]);
    else if (!open_call_of(call)->session->broker->has_store)
        call_fail(call, call_denial(call, "no_store"), "no run is recorded: the service has no store");
    else
        return true;
    return false;
}

/* An item is [collection, id, JSON text]. The store splices that text into its answers. */
static bool encode_items(const Call *call, Value items, Buf *out)
{
    Error err;
    for (size_t i = 0; i < list_len(items); i++) {
        Str name = value_str(list_at(list_at(items, i), 0));
        Str id = value_str(list_at(list_at(items, i), 1));
        Str json = value_str(list_at(list_at(items, i), 2));
        Collection collection = collection_named(name);
        if (collection == COLLECTION_COUNT || !inspection_covers(call->tenant->inspection, collection) ||
            id.len > INSPECTION_ID_MAX_BYTES || !json_check(json, &err))
            return false;
        fields_write(out, FIELDS(FIELD_TEXT(name), FIELD_TEXT(id), FIELD_TEXT(json)));
    }
    return list_len(items) > 0 && list_len(items) <= INSPECTION_BATCH_MAX && !out->failed;
}

void inspection_record(Call *call)
{
    Session *session = open_call_of(call)->session;
    const Tenant *tenant = call->tenant;
    Str outcome = value_str(call_arg(call, 0));
    AUTO_BUF Buf items = {.budget = call->heap->budget};
    if (!admit(call, COLLECTION_ACTIVITY))
        return;
    if ((outcome.len && !name_is_plain(outcome)) || !encode_items(call, call_arg(call, 1), &items)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "these items cannot be recorded");
        return;
    }
    int64_t level = session->is_recorded ? ABSENT : (int64_t)tenant->inspection;
    session->is_recorded = true;
    call_store(call, STORE_INSPECTION_ADD,
               FIELDS(FIELD_TEXT(str_from(session->trace_id)), FIELD_TEXT(outcome),
                      FIELD_TEXT(buf_str(&items)), FIELD_NUMBER(level),
                      FIELD_NUMBER(tenant->quotas[QUOTA_INSPECTION_RETENTION_S] * 1000),
                      FIELD_NUMBER(tenant->quotas[QUOTA_INSPECTION_BYTES]), call_quota(call)),
               NULL);
}

typedef struct {
    Str collection, id, cursor;
    int64_t limit;
} Query;

/* On failure it has ended the call. */
static bool read_query(Call *call, Value options, bool of_items, Query *query)
{
    *query = (Query){.limit = INSPECTION_PAGE_MAX};
    for (size_t i = 0; i < map_len(options); i++) {
        Str key = value_str(map_at(options, i).key);
        Value value = map_at(options, i).value;
        Str *text = str_is(key, "cursor")                   ? &query->cursor
                    : of_items && str_is(key, "collection") ? &query->collection
                    : of_items && str_is(key, "id")         ? &query->id
                                                            : NULL;
        if (text && (value.type == VALUE_STRING || value.type == VALUE_NULL)) {
            *text = value_str(value);
        } else if (str_is(key, "limit") && value.type == VALUE_INT && value.integer > 0 &&
                   value.integer <= INSPECTION_PAGE_MAX) {
            query->limit = value.integer;
        } else {
            call_fail(call, CALL_BAD_ARGUMENTS, "bad option '%.*s': give %sa cursor, or a limit from 1 to %d",
                      STR_ARG(key), of_items ? "a collection, an id, " : "", INSPECTION_PAGE_MAX);
            return false;
        }
    }
    return true;
}

void inspection_runs(Call *call)
{
    Query query;
    if (admit(call, COLLECTION_ACTIVITY) && read_query(call, call_arg(call, 0), false, &query))
        call_store(call, STORE_INSPECTION_RUNS, FIELDS(FIELD_TEXT(query.cursor), FIELD_NUMBER(query.limit)),
                   NULL);
}

void inspection_open(Call *call)
{
    if (admit(call, COLLECTION_ACTIVITY))
        call_store(call, STORE_INSPECTION_OPEN,
                   FIELDS(FIELD_TEXT(value_str(call_arg(call, 0))), FIELD_NUMBER(call->tenant->inspection)),
                   NULL);
}

void inspection_read(Call *call)
{
    Query query;
    int64_t start = 0;
    if (!read_query(call, call_arg(call, 1), true, &query))
        return;
    Collection collection = collection_named(query.collection);
    if (collection == COLLECTION_COUNT)
        call_fail(call, CALL_BAD_ARGUMENTS, "there is no collection '%.*s'; analysis/open lists them",
                  STR_ARG(query.collection));
    else if (query.cursor.len && !str_to_int(query.cursor, &start))
        call_fail(call, CALL_BAD_ARGUMENTS, "the cursor must be a page's next_cursor");
    else if (admit(call, collection))
        call_store(call, STORE_INSPECTION_READ,
                   FIELDS(FIELD_TEXT(value_str(call_arg(call, 0))), FIELD_TEXT(query.collection),
                          FIELD_TEXT(query.id), FIELD_NUMBER(start), FIELD_NUMBER(query.limit)),
                   NULL);
}
