/*
 * The memory adapter: the tenant's own records, kept by the store. All that the store filters on is taken out
 * of the JSON here, so that the store never parses any.
 */
#include "adapters/adapters.h"

#include "lib/timestamp.h"

enum { KEY_MAX_BYTES = 1024, TAGS_MAX = 64 };

/* Reads arguments into fields. The first mistake is kept, and reading on after it does no harm. */
typedef struct {
    Call *call;
    Field fields[FIELDS_MAX];
    Buf texts[FIELDS_MAX];
    Error err; /* Its code is NULL until there is a mistake. */
} Form;

static void form_free(Form *form)
{
    for (size_t i = 0; i < FIELDS_MAX; i++)
        buf_free(&form->texts[i]);
}

static void require(Form *form, bool holds, const char *what, const char *must_be)
{
    if (!holds && !form->err.code)
        error_set(&form->err, ERR_ADAPTER, "memory %s must be %s", what, must_be);
}

static void read_namespace(Form *form, Value given, bool optional)
{
    static const char *const names[] = {"session", "long_term", "daily_log", "workflow", "ops"};
    bool known = optional && (given.type == VALUE_NULL || (given.type == VALUE_STRING && !given.len));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        known |= str_is(value_str(given), names[i]);
    require(form, known, "namespace", "one of session, long_term, daily_log, workflow, ops");
    form->fields[RECORD_NAMESPACE] = FIELD_TEXT(value_str(given));
}

static void read_key(Form *form, size_t field, Value given, bool optional)
{
    bool absent = given.type == VALUE_NULL || (given.type == VALUE_STRING && !given.len);
    require(form,
            (optional && absent) ||
                (given.type == VALUE_STRING && adapter_is_name(value_str(given), KEY_MAX_BYTES)),
            "kind and id", "text of 1 to 1024 bytes, without control characters");
    form->fields[field] = FIELD_TEXT(value_str(given));
}

static void add_json(Form *form, size_t field, Value value, const char *suffix)
{
    Error err;
    form->texts[field].budget = form->call->heap->budget;
    require(form, json_write(&form->texts[field], value, JSON_NON_FINITE, &err), "data",
            "smaller, or nested less deeply");
    buf_add_c(&form->texts[field], suffix);
    form->fields[field] = FIELD_TEXT(buf_str(&form->texts[field]));
}

/* A string, a list of them, or null. */
static void read_lines(Form *form, size_t field, Value given, ValueType type, const char *what)
{
    Value lines = given.type == VALUE_STRING ? list_of(form->call->heap, &given, 1) : given;
    bool ok = (given.type == type || given.type == VALUE_NULL) && list_len(lines) <= TAGS_MAX;
    form->fields[field] = FIELD_TEXT(STR(""));
    for (size_t i = 0; ok && i < list_len(lines); i++) {
        ok = list_at(lines, i).type == VALUE_STRING && list_at(lines, i).len <= KEY_MAX_BYTES;
        add_json(form, field, list_at(lines, i), "\n");
    }
    require(form, ok, what, type == VALUE_LIST ? "a list of at most 64 short strings" : "a short string");
}

static void read_time(Form *form, size_t field, Value given, int64_t if_absent, const char *what)
{
    form->fields[field] = FIELD_NUMBER(if_absent);
    require(form, given.type == VALUE_NULL || timestamp_read(value_str(given), &form->fields[field].number),
            what, "an RFC 3339 time");
}

static int64_t read_count(Form *form, Value given, int64_t if_absent, const char *what)
{
    bool is_count = given.type == VALUE_INT && given.integer >= 0;
    require(form, is_count || given.type == VALUE_NULL, what, "a whole number, zero or more");
    return is_count ? min_i64(given.integer, (int64_t)1 << 40) : if_absent;
}

static void read_payload(Form *form, Value given)
{
    Heap *heap = form->call->heap;
    bool appends = form->call->verb == MEMORY_APPEND;
    Value entries = appends ? list_of(heap, &given, 1) : map_get(given, STR("entries"));
    Value rest = value_map(heap, 0);
    require(form, given.type == VALUE_MAP, "payload", "an object");
    for (size_t i = 0; !appends && i < map_len(given); i++)
        if (entries.type != VALUE_LIST || !str_is(value_str(map_at(given, i).key), "entries"))
            map_set(heap, rest, map_at(given, i).key, map_at(given, i).value);
    add_json(form, RECORD_PAYLOAD, rest, "");
    form->fields[RECORD_ENTRIES] = FIELD_TEXT(STR(""));
    if (entries.type == VALUE_LIST)
        add_json(form, RECORD_ENTRIES, entries, "");
}

static size_t read_record_key(Form *form)
{
    read_namespace(form, call_arg(form->call, 0), false);
    read_key(form, RECORD_KIND, call_arg(form->call, 1), false);
    read_key(form, RECORD_ID, call_arg(form->call, 2), false);
    return RECORD_ID + 1;
}

static size_t read_record(Form *form)
{
    Value metadata = call_arg(form->call, 5);
    int64_t ttl_s = read_count(form, call_arg(form->call, 4), ABSENT, "ttl_seconds");
    read_record_key(form);
    read_payload(form, call_arg(form->call, 3));
    require(form, metadata.type == VALUE_MAP || metadata.type == VALUE_NULL, "metadata", "an object");
    add_json(form, RECORD_METADATA, metadata, "");
    read_lines(form, RECORD_SOURCE, map_get(metadata, STR("source")), VALUE_STRING, "metadata.source");
    read_lines(form, RECORD_TAGS, map_get(metadata, STR("tags")), VALUE_LIST, "metadata.tags");
    read_time(form, RECORD_VALID_AT_MS, map_get(metadata, STR("valid_at")), ABSENT, "metadata.valid_at");
    form->fields[RECORD_TTL_MS] = FIELD_NUMBER(ttl_s == ABSENT ? ABSENT : ttl_s * 1000);
    form->fields[RECORD_QUOTA] = call_quota(form->call);
    return RECORD_QUOTA + 1;
}

static size_t read_listing(Form *form)
{
    static const char *const names[LIST_FIELD_COUNT] = {
        [LIST_SOURCE] = "source", "tags_any",      "tags_all",       "created_after",
        "created_before",         "updated_after", "updated_before", "valid_at_after",
        "valid_at_before",        "limit",         "offset",
    };
    Value given = call_arg(form->call, 4);
    Value filters[LIST_FIELD_COUNT] = {0};
    size_t known = 0;
    for (size_t i = LIST_SOURCE; i < LIST_FIELD_COUNT; i++) {
        filters[i] = map_get(given, str_from(names[i]));
        known += map_find(given, str_from(names[i])) != NULL;
    }
    require(form, (given.type == VALUE_MAP || given.type == VALUE_NULL) && known == map_len(given), "filters",
            "an object with only known keys");
    read_namespace(form, call_arg(form->call, 0), false);
    read_key(form, LIST_KIND, call_arg(form->call, 1), true);
    read_key(form, LIST_ID_PREFIX, call_arg(form->call, 2), true);
    for (size_t i = LIST_SOURCE; i <= LIST_TAGS_ALL; i++)
        read_lines(form, i, filters[i], i == LIST_SOURCE ? VALUE_STRING : VALUE_LIST, names[i]);
    read_time(form, LIST_UPDATED_FROM, call_arg(form->call, 3), INT64_MIN, "updated_since");
    int64_t since_ms = form->fields[LIST_UPDATED_FROM].number;
    for (size_t i = LIST_CREATED_FROM; i <= LIST_VALID_TO; i++)
        read_time(form, i, filters[i], (i - LIST_CREATED_FROM) % 2 ? INT64_MAX : INT64_MIN, names[i]);
    form->fields[LIST_UPDATED_FROM].number = max_i64(form->fields[LIST_UPDATED_FROM].number, since_ms);
    form->fields[LIST_LIMIT] = FIELD_NUMBER(read_count(form, filters[LIST_LIMIT], INT64_MAX, "limit"));
    form->fields[LIST_OFFSET] = FIELD_NUMBER(read_count(form, filters[LIST_OFFSET], 0, "offset"));
    fields_write(&form->call->kept, form->fields, LIST_FIELD_COUNT);
    buf_add_c(&form->call->kept, "{\"items\":[");
    return LIST_FIELD_COUNT;
}

static size_t read_pruning(Form *form)
{
    read_namespace(form, call_arg(form->call, 0), true);
    buf_add_bytes(&form->call->kept, &(int64_t){0}, sizeof(int64_t));
    buf_add(&form->call->kept, form->fields[RECORD_NAMESPACE].text);
    return 1;
}

/* Adds the run's counts to the store's object. */
static void on_answer(Call *call, Str json)
{
    MemoryCounts *counts = call->memory_counts;
    Str members = str_slice(json, 0, json.len - 1);
    *(call->adapter->verbs[call->verb].effect == EFFECT_IO_READ ? &counts->reads : &counts->writes) += 1;
    AUTO_BUF Buf result = {0};
    buf_add(&result, members);
    buf_printf(&result, ",\"stats\":{\"operations\":%lld,\"reads\":%lld,\"writes\":%lld,\"pruned\":%lld}}",
               (long long)counts->reads + counts->writes, (long long)counts->reads, (long long)counts->writes,
               (long long)counts->pruned);
    call_succeed(call, buf_str(&result));
}

/* The store prunes a page at a time. `kept` holds the count so far, and then the namespace. */
static void on_pruned(Call *call, Str count)
{
    int64_t total = 0;
    int64_t more = 0;
    memcpy(&total, call->kept.ptr, sizeof total);
    if (str_to_int(count, &more) && more > 0) {
        call->memory_counts->pruned += more;
        memcpy(call->kept.ptr, &(int64_t){total + more}, sizeof total);
        call_store(call, STORE_MEMORY_PRUNE, FIELDS(FIELD_TEXT(str_skip(buf_str(&call->kept), sizeof total))),
                   on_pruned);
        return;
    }
    AUTO_BUF Buf result = {0};
    buf_printf(&result, "{\"ok\":true,\"pruned\":%lld}", (long long)total);
    on_answer(call, buf_str(&result));
}

/* The store lists a page at a time. `kept` holds the first request's fields, and then the result so far. */
static void on_listed(Call *call, Str answer)
{
    enum { NEXT_START, LIMIT_LEFT, OFFSET_LEFT, ITEMS, PAGE_FIELD_COUNT };
    Field page[PAGE_FIELD_COUNT] = {0};
    Field request[LIST_FIELD_COUNT];
    bool ok = fields_read(answer, "tnnt", page);
    buf_add(&call->kept, page[ITEMS].text);
    if (page[NEXT_START].text.len == 0) {
        call->kept.len -= str_ends(buf_str(&call->kept), ",");
        buf_add_c(&call->kept, "]}");
    }
    Str result = buf_str(&call->kept);
    if (!ok || call->kept.failed || !fields_take(&result, "ttttttnnnnnnnn", request) ||
        result.len > CALL_MAX_BYTES) {
        call_fail(call, CALL_FAILED,
                  "the list is larger than the limit of 16 MiB; give a kind, an id prefix or a limit");
    } else if (page[NEXT_START].text.len == 0) {
        on_answer(call, result);
    } else {
        request[LIST_NAMESPACE] = page[NEXT_START];
        request[LIST_LIMIT] = page[LIMIT_LEFT];
        request[LIST_OFFSET] = page[OFFSET_LEFT];
        call_store(call, STORE_MEMORY_LIST, request, LIST_FIELD_COUNT, on_listed);
    }
}

void memory_start(Call *call)
{
    static const struct {
        size_t (*read)(Form *form); /* Returns how many fields it filled. */
        StoreOperation operation;
        CallStoreDone *done;
    } verbs[] = {
        [MEMORY_PUT] = {read_record, STORE_MEMORY_PUT, on_answer},
        [MEMORY_APPEND] = {read_record, STORE_MEMORY_APPEND, on_answer},
        [MEMORY_GET] = {read_record_key, STORE_MEMORY_GET, on_answer},
        [MEMORY_DELETE] = {read_record_key, STORE_MEMORY_DELETE, on_answer},
        [MEMORY_LIST] = {read_listing, STORE_MEMORY_LIST, on_listed},
        [MEMORY_PRUNE] = {read_pruning, STORE_MEMORY_PRUNE, on_pruned},
    };
    CLEANUP(form_free) Form form = {.call = call};
    size_t count = verbs[call->verb].read(&form);
    require(&form, !call->heap->budget->spent && !call->kept.failed, "data", "smaller");
    if (form.err.code)
        call_fail(call, CALL_BAD_ARGUMENTS, "%s", form.err.message);
    else
        call_store(call, verbs[call->verb].operation, form.fields, count, verbs[call->verb].done);
}
