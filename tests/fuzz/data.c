/* The small readers. The input's parts: the name of one of `readers`, its text, and perhaps a second text. */
#include "lib/cron.h"
#include "lib/json.h"
#include "lib/timestamp.h"
#include "messages/store.h"
#include "policy/firewall.h"
#include "policy/tenant.h"
#include "tests/fuzz/common/fuzz.h"
#include "worker/signature.h"

const Vocabulary fuzz_vocabulary = {0};

static void require_round_trip(Heap *heap, Value value, unsigned style)
{
    AUTO_BUF Buf first = {0};
    AUTO_BUF Buf second = {0};
    Error err;
    if (!json_write(&first, value, style, &err)) {
        REQUIRE(!(style & JSON_LOSSY) && (style & JSON_EMBEDDED || !(style & JSON_NON_FINITE)));
        return;
    }
    REQUIRE(style & JSON_NON_FINITE || json_check(buf_str(&first), &err));
    REQUIRE(json_read(heap, buf_str(&first), &value, &err) && json_write(&second, value, style, &err));
    REQUIRE(str_equal(buf_str(&first), buf_str(&second)));
}

static void read_json(Heap *heap, Str text, Str other)
{
    static const unsigned styles[] = {JSON_COMPACT, JSON_NON_FINITE | JSON_SORTED | JSON_SPACED,
                                      JSON_LOSSY | JSON_EMBEDDED | JSON_MASKED};
    AUTO_BUF Buf quoted = {0};
    Value value;
    Error err;
    json_write_string(&quoted, other);
    REQUIRE(json_check(buf_str(&quoted), &err));
    if (!json_read(heap, text, &value, &err)) {
        REQUIRE(!json_check(text, &err));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        require_round_trip(heap, value, styles[i]);
    firewall_filter(&(Firewall){.heap = heap, .withheld = value_list(heap, 0)}, &value, "body");
    REQUIRE(!firewall_filter(&(Firewall){.heap = heap}, &value, "body"));
}

/* Outside a worker an allocation can fail, and any one may be the first to. */
static void read_json_in_little_memory(Heap *heap, Str text, Str other)
{
    AUTO_BUF Buf out = {.budget = heap->budget};
    Value value;
    Error err;
    heap->budget->limit_bytes = text.len * 4 + other.len * 8;
    if (!json_read(heap, text, &value, &err))
        return;
    firewall_filter(&(Firewall){.heap = heap, .withheld = value_list(heap, 0)}, &value, "body");
    REQUIRE(!json_write(&out, value, JSON_SORTED, &err) || json_check(buf_str(&out), &err));
}

static void read_signature(Heap *heap, Str text, Str json)
{
    CLEANUP(arena_free) Arena arena = {.budget = heap->budget};
    AUTO_BUF Buf report = {0};
    for (SignatureDialect dialect = SIGNATURE_STRICT; dialect <= SIGNATURE_LENIENT; dialect++) {
        Signature signature;
        Misfits misfits = {0};
        Value value;
        Error err;
        if (!signature_parse(&arena, text, dialect, &signature, &err) || !json_read(heap, json, &value, &err))
            continue;
        REQUIRE(signature_check(&arena, signature.result, &shape_access_json, &value, &misfits) ==
                !misfits.count);
        for (size_t i = 0; i < min_size(misfits.count, MISFITS_MAX); i++)
            misfit_write(&report, &misfits.at[i]);
    }
}

/* The next time is later, and nothing comes between. */
static void read_cron(Heap *heap, Str text, Str after)
{
    (void)heap;
    int64_t after_s = 0;
    int64_t next_s = 0;
    int64_t again_s = 0;
    Error err;
    if (!str_to_int(after, &after_s) || after_s < 0 || after_s > UINT32_MAX ||
        !cron_next(text, after_s, &next_s, &err))
        return;
    REQUIRE(next_s > after_s);
    REQUIRE(memchr(text.ptr, '@', text.len) ||
            (cron_next(text, after_s + (next_s - after_s) / 2, &again_s, &err) && again_s == next_s));
}

static void read_timestamp(Heap *heap, Str text, Str other)
{
    (void)heap, (void)other;
    AUTO_BUF Buf quoted = {0};
    int64_t at_ms = 0;
    int64_t again_ms = 0;
    if (!timestamp_read(text, &at_ms) || at_ms < 0 || at_ms >= INT64_C(253402300800000)) /* The year 10000. */
        return;
    timestamp_write(&quoted, at_ms);
    REQUIRE(timestamp_read(str_slice(buf_str(&quoted), 1, quoted.len - 1), &again_ms) && again_ms == at_ms);
}

static void read_fields(Heap *heap, Str bytes, Str kinds_text)
{
    (void)heap;
    AUTO_BUF Buf written = {0};
    char kinds[FIELDS_MAX + 1];
    Field fields[FIELDS_MAX];
    if (!str_to_c(kinds_text, kinds, sizeof kinds) || !fields_read(bytes, kinds, fields))
        return;
    fields_write(&written, fields, strlen(kinds));
    REQUIRE(str_equal(buf_str(&written), bytes));
}

/* A name has one spelling, and an entry admits the name that it spells. */
static void read_host(Heap *heap, Str entry, Str text)
{
    (void)heap;
    HostList list = {0};
    HostName name, again;
    Network network;
    Error err;
    if (hosts_add(&list, entry, PORT_WEB, &err) && host_name_parse(text, &name)) {
        REQUIRE(host_name_parse(str_from(name.text), &again) && strcmp(name.text, again.text) == 0);
        REQUIRE(hosts_allow(&list, &name, 443) || !str_equal(entry, text));
    }
    buf_free(&list.rules);
    REQUIRE(network_parse(entry, &network, &err) || err.message[0]);
}

/* A second document never widens what the first left. */
static void read_tenant(Heap *heap, Str first, Str second)
{
    (void)heap;
    Error err;
    AUTO_JSON json_object *server = document_parse(first, &err);
    AUTO_JSON json_object *own = document_parse(second, &err);
    CLEANUP(tenant_free) Tenant tenant = tenant_new("fuzz");
    if (!json_object_is_type(server, json_type_object) || !tenant_apply(&tenant, server, &err))
        return;
    Grant before = tenant.grant;
    if (!json_object_is_type(own, json_type_object) || !tenant_apply(&tenant, own, &err))
        return;
    grant_narrow(&before, &tenant.grant);
    REQUIRE(memcmp(&before, &tenant.grant, sizeof before) == 0);
}

static const struct {
    const char *name;
    void (*read)(Heap *heap, Str text, Str other);
} readers[] = {
    {"json", read_json},           {"starved", read_json_in_little_memory},
    {"signature", read_signature}, {"cron", read_cron},
    {"timestamp", read_timestamp}, {"fields", read_fields},
    {"host", read_host},           {"tenant", read_tenant},
};

/* In a block of its own, so that reading past its end is seen. */
static Str take_part(Arena *arena, Str *input)
{
    Str part = str_cut(input, PART_END);
    return (Str){memcpy(arena_alloc(arena, part.len, 1), part.ptr, part.len), part.len};
}

void fuzz_one(Str input)
{
    Budget budget = budget_of_bytes(SIZE_MAX);
    Heap heap = {.budget = &budget};
    CLEANUP(arena_free) Arena parts = {0};
    Str name = str_cut(&input, PART_END);
    Str text = take_part(&parts, &input);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (str_is(name, readers[i].name))
            readers[i].read(&heap, text, take_part(&parts, &input));
    heap_free(&heap);
    REQUIRE(budget.used_bytes == 0);
}
