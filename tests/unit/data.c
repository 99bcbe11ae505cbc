/* The JSON readers and writer, the firewall, and the store's field decoder. */
#include "lib/document.h"
#include "lib/json.h"
#include "messages/store.h"
#include "policy/firewall.h"
#include "tests/unit/check.h"

#include <math.h>

static Value random_string(Heap *heap)
{
    static const char *const pieces[] = {
        "_", "a", "b", "\"", "\\", "\n", "\x01", "\xC3\xA9", "\xF0\x9F\x98\x80", "\xED\xB0\x80", ""};
    Value string = value_string(heap, STR(""));
    for (size_t count = random_below(4); count; count--) {
        Str piece = str_from(pieces[random_below(COUNT_OF(pieces))]);
        string = string_append(heap, string, piece.len ? piece : STR("\0"));
    }
    return string;
}

static Value random_scalar(Heap *heap)
{
    uint64_t bits = random_bits();
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    Value choices[] = {value_null(),
                       value_bool(bits & 1),
                       value_int((int64_t)bits >> random_below(64)),
                       value_float(isfinite(real) ? real : -0.0),
                       value_float((double)(bits % 100000) / 100),
                       random_string(heap)};
    return choices[random_below(COUNT_OF(choices))];
}

static Value random_value(Heap *heap, int depth)
{
    if (depth == 0 || random_below(3) == 0)
        return random_scalar(heap);
    Value container = random_below(2) ? value_map(heap, 0) : value_list(heap, 0);
    for (size_t count = random_below(depth == 1 ? 14 : 4); count; count--) {
        Value member = random_value(heap, depth - 1);
        map_set(heap, container, random_string(heap), member);
        container = list_append(heap, container, member);
    }
    return container;
}

/* With `public_only`, `a` is compared with `b` less its private keys. */
static bool same(Value a, Value b, bool public_only)
{
    bool equal = a.type == b.type && str_equal(value_str(a), value_str(b)) && list_len(a) == list_len(b);
    if (a.type == VALUE_INT || a.type == VALUE_FLOAT || a.type == VALUE_BOOL)
        return equal && (a.type == VALUE_BOOL ? a.boolean == b.boolean : a.integer == b.integer);
    for (size_t i = 0; equal && i < list_len(a); i++)
        equal = same(list_at(a, i), list_at(b, i), public_only);
    size_t matched = 0;
    for (size_t i = 0; equal && i < map_len(b); i++) {
        Entry entry = map_at(b, i);
        if (!public_only || !str_starts(value_str(entry.key), "_"))
            equal = matched < map_len(a) && same(map_at(a, matched).key, entry.key, false) &&
                    same(map_at(a, matched++).value, entry.value, public_only);
    }
    return equal && matched == map_len(a);
}

static Value write_and_read(Heap *heap, Value value, Buf *text)
{
    Value copy;
    Error err;
    CHECK(json_write(text, value, random_below(2) ? JSON_SPACED : JSON_COMPACT, &err) &&
              json_check(buf_str(text), &err) && json_read(heap, buf_str(text), &copy, &err),
          "%s", err.message);
    return copy;
}

void test_json(void)
{
    for (int round = 0; round < 5000; round++) {
        Budget budget = budget_of_bytes(64 * MIB);
        CLEANUP(heap_free) Heap heap = {.budget = &budget};
        AUTO_BUF Buf text = {0};
        Value value = random_value(&heap, 4);
        CHECK(same(write_and_read(&heap, value, &text), value, false), "%.*s", (int)text.len, text.ptr);

        /* Damaged text is read or refused alike by both modes, and a small budget is refused cleanly. */
        Error err;
        text.ptr[random_below(text.len)] = "\"\\,:[]{}0-e\xFF\x80"[random_below(13)];
        text.len -= random_below(2);
        CHECK(json_check(buf_str(&text), &err) == json_read(&heap, buf_str(&text), &value, &err), "%.*s",
              (int)text.len, text.ptr);
        Budget small = budget_of_bytes(random_below(2) * 32 * KIB + random_below(512));
        Heap cramped = {.budget = &small};
        CHECK(!json_read(&cramped, buf_str(&text), &value, &err) || !small.spent, "round %d", round);
        heap_free(&cramped);
        CHECK(small.used_bytes == 0, "round %d", round);
    }
}

void test_documents(void)
{
    static const char *const refused[][2] = {
        {"{'a': 1}", "double quotes"},
        {"{\"a\": NaN}", "expected a value"},
        {"{\"a\": \"\xC0\x80\"}", "UTF-8"},
        {"{\"a\": 1,\n\"b\\u0000c\" : 2}", "\\u0000 at line 2"},
        {"{\"a\": [{\"b\": 1, \"\\u0062\": 2}]}", "twice"},
    };
    Error err;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK(!document_parse(str_from(refused[i][0]), &err) && strstr(err.message, refused[i][1]), "%s",
              refused[i][0]);
    AUTO_JSON json_object *document =
        document_parse(STR("\xEF\xBB\xBF{\"a\": \"\\u0000:\\\"\", \"\\\\u0000\": 1}\r\n"), &err);
    CHECK(document && json_object_object_length(document) == 2, "%s", err.message);
    document_set_text(document, "a", STR("\xC3\xA9\xFF\0!"));
    CHECK(str_equal(document_str(document_get(document, STR("a"))), STR("\xC3\xA9?\0!")),
          "bytes that are no text");
}

void test_firewall(void)
{
    int removals = 0;
    for (int round = 0; round < 5000; round++) {
        Budget budget = budget_of_bytes(64 * MIB);
        CLEANUP(heap_free) Heap heap = {.budget = &budget};
        AUTO_BUF Buf text = {0};
        Value original = random_value(&heap, 4);
        Value filtered = write_and_read(&heap, original, &text);
        Firewall firewall = {.heap = &heap, .withheld = value_list(&heap, 0)};
        bool removed = firewall_filter(&firewall, &filtered, "body");
        CHECK(same(filtered, original, true), "%.*s", (int)text.len, text.ptr);
        CHECK(removed == !same(filtered, original, false) && removed == (list_len(firewall.withheld) > 0),
              "%.*s", (int)text.len, text.ptr);
        removals += removed;
    }
    CHECK(removals > 500, "%d", removals);
}

void test_fields(void)
{
    AUTO_BUF Buf bytes = {0};
    Field fields[FIELDS_MAX];
    fields_write(&bytes, FIELDS(FIELD_TEXT(STR("a\0b")), FIELD_NUMBER(-7), FIELD_TEXT(STR(""))));
    CHECK(fields_read(buf_str(&bytes), "tnt", fields) && str_equal(fields[0].text, STR("a\0b")) &&
              fields[1].number == -7 && fields[2].text.ptr,
          "the round trip");
    CHECK(!fields_read(buf_str(&bytes), "tn", fields), "leftover bytes");
    CHECK(!fields_read(buf_str(&bytes), "ttt", fields), "a negative length");
    for (size_t len = 0; len < bytes.len; len++)
        CHECK(!fields_read((Str){bytes.ptr, len}, "tnt", fields), "cut to %zu", len);
}
