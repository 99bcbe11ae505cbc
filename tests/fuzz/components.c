/*
 * PTC-Lisp with a manifest: components, missions, inspection and the record of a run. The input's parts: one
 * of `roles`, program, other fields, the broker's answers, and then the text for each SOURCE among those
 * fields.
 */
#include "lib/json.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/worker/world.h"
#include "worker/ptc/serve.h"

/* clang-format off */
static const char *const values[] = {
    "nil", "1", "-1", "1e308", "\"\"", "\"é😀\"", "\"shop\"", "\"app\"", "\"reader\"", "\"shop/tax\"", "'shop/tax", ":a",
    "shop", "app", "tax", "shop/tax", "app/run", "shop/limit", "#'shop/tax", "(shop/tax 1)", "(app/run data/input)",
    "data/input", "tool/echo", "(tool/echo {:a 1})", "[]", "[x & r]", "[{:keys [a]}]", "([] 1) ([x] x)", "{}", "(range 50)",
    "#(return %)", "(fn [x] x)", "{:effect :write}", "{:visibility :discoverable}", "{:type \"[:int]\"}", "^:private",
    "{:signature \"(a :int, b {c :string?}) -> [:any]\"}", "(def limit (mapv str (range 9)))", "(defn- f [] (f))",
    "(ns shop)", ";; note\r\n", "{\"id\": \"z\", \"source\": \"(ns z)\", \"dependencies\": [\"shop\"]}",
    "{\"library\": \"agent.core\"}", "[\"app\"]", "\"check\": false", "\"entry\": true", "\"mission\": \"reader\"",
    "[{:role \"user\" :content \"a\"}]", NULL};
/* clang-format on */

static bool callable_at(size_t index, Callable *callable)
{
    static const Callable callables[] = {
        {"", "def", 2, 4},
        {"", "defn", 3, 5},
        {"", "defn-", 3, 5},
        {"", "defonce", 2, 2},
        {"", "ns", 1, 3},
        {"", "dir", 0, 1},
        {"", "doc", 1, 1},
        {"", "source", 1, 1},
        {"", "apropos", 1, 1},
        {"", "export-meta", 1, 1},
        {"", "components", 0, 0},
        {"", "component", 1, 1},
        {"", "do", 1, 3},
        {"", "pmap", 2, 2},
        {"", "return", 1, 1},
        {"", "fail", 1, 1},
        {"", "println", 1, 2},
        {"kernel/", "eval", 2, 2},
        {"kernel/", "ask", 1, 1},
        {"kernel/", "describe", 1, 1},
        {"analysis/", "read", 2, 2},
    };
    if (index < COUNT_OF(callables))
        *callable = callables[index];
    return index < COUNT_OF(callables);
}

const Vocabulary fuzz_vocabulary = {values, callable_at};

/* Source is kept outside the JSON so that the mutator sees its brackets. */
static Buf with_sources(Str fields, Str sources)
{
    Buf filled = {0};
    while (fields.len) {
        bool is_gap = str_starts(fields, "SOURCE");
        if (is_gap)
            json_write_string(&filled, str_cut(&sources, PART_END));
        else
            buf_add_char(&filled, fields.ptr[0]);
        fields = str_skip(fields, is_gap ? strlen("SOURCE") : 1);
    }
    return filled;
}

void fuzz_one(Str input)
{
    static const char *const roles[] = {
        [LISP_MISSION] = "mission", [LISP_INSPECT] = "inspect", [LISP_ANALYSIS] = "analysis"};
    Str role_name = str_cut(&input, PART_END);
    Str program = str_cut(&input, PART_END);
    Str template = str_cut(&input, PART_END);
    Str answers = str_cut(&input, PART_END);
    LispRole role = LISP_ANALYSIS;
    while (role != LISP_PROGRAM && !str_is(role_name, roles[role]))
        role--;
    AUTO_BUF Buf fields = with_sources(template, input);
    AUTO_BUF Buf request = world_request("lisp", program, buf_str(&fields));
    AUTO_BUF Buf reply = world_serve(ptc_serve, REQUEST_PTC, role, buf_str(&request), answers);
}
