/*
 * AINL: source or IR, through the compiler, the audit and the engine.
 * The input's parts: what to do (one of `actions`), source, other fields, adapters' answers.
 */
#include "lib/json.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/worker/world.h"
#include "worker/ainl/builtins/builtins.h"
#include "worker/request.h"

#include <stdio.h>

enum { IR_INPUTS_MAX = 200 };

/* clang-format off */
static const char *const values[] = {
    "null", "true", "0", "1", "-1", "2", "7", "400", "100000", "2147483648", "9223372036854775807",
    "-9223372036854775808", "99999999999999999999", "0.5", "-2.5", "1e19", "1e308", "\"\"", "\"a\"", "\"a,b c\\n\"",
    "\"İß😀\"", "\"12\"", "\"nan\"", "\"{} {0:>9.2f} {a!r}\"", "\"{:,d}\"", "\"a.0.b\"", "\"2024-02-29T23:59:59Z\"",
    "\"[1, {\\\"a\\\": 2}]\"", "[]", "[1, 2, 3]", "[\"b\", \"a\"]", "[[1], null, 1.5]", "[{\"a\": 1}, {\"a\": \"x\"}]", "{}",
    "{\"a\": 1, \"_b\": {\"c\": [2]}}", "x", "$x", "x.a", "_x", "_loop_last", "_call_result", "x==1", "x?", "->x", "->L1",
    "->L2", "L1", "L2:", "(core.RANGE 20000)",
    "(core.JOIN (core.FORMAT \"{:é>900}\" 1) (core.RANGE 99))", "(mul \"ab\" 50000)",
    "\n  Set x [x, x]\n", "\n  X x put x \"a\" x\n", "\n  Call L1 ->x\n", "\n  Loop [1, 2] x ->L1 ->L2\n",
    "\n  While x ->L1 ->L2\n", "\n  If x ->L1 ->L2\n", "\n  Err ->L2\n", "\n  Retry 2 1\n", "\n  J x\n",
    "\n  R http.GET \"http://a/\" x ->x\n", "\n  R ptc_runner.RUN \"1\" \"{a :int}\" ->x # signature: {a :int}\n",
    "\n  R http.GET \"https://[::1]:81?a\"\n", "\n  R cache.SET \"k\" _x\n  R cache.GET \"k\" ->x\n",
    "\ninclude stored.ainl as m\n", "\ninclude modules/common/parallel.ainl\n", NULL};
/* clang-format on */

static bool callable_at(size_t index, Callable *callable)
{
    const Builtin *builtin = builtin_at(index);
    if (builtin)
        *callable = (Callable){builtin->spellings & AS_PLAIN ? "" : "core.", builtin->name, builtin->required,
                               builtin->used};
    return builtin;
}

const Vocabulary fuzz_vocabulary = {values, callable_at};

/* A member of the reply, as JSON. It is "null" if there is none. */
static Buf member_of_reply(RequestKind kind, Str request, Str answers, const char *name)
{
    AUTO_BUF Buf reply = world_serve(request_serve, kind, LISP_NONE, request, answers);
    Budget budget = budget_of_bytes(SIZE_MAX);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Buf member = {0};
    Value value;
    Error err;
    REQUIRE(json_read(&heap, buf_str(&reply), &value, &err));
    REQUIRE(json_write(&member, map_get(value, str_from(name)), JSON_COMPACT, &err));
    return member;
}

/* Source is what our examples hold, so the first requests that compile also leave their IR in the corpus. */
static void keep_as_input(Str ir)
{
    static int count;
    const char *corpus = getenv("FUZZ_CORPUS");
    AUTO_FREE char *path = NULL;
    if (!corpus || count == IR_INPUTS_MAX || asprintf(&path, "%s/ir-%d", corpus, count++) < 0)
        return;
    FILE *file = must(fopen(path, "we"));
    fprintf(file, "%s\f\f{\"strict\":false,\"ir\":%.*s}", count % 4 ? "run" : "audit", (int)ir.len, ir.ptr);
    fclose(file);
}

/* Where both give a result, it is the same. Either may meet a limit that the other does not. */
static void compare_with_ir(Str request, Str answers)
{
    AUTO_BUF Buf ir = member_of_reply(REQUEST_COMPILE, request, answers, "ir");
    if (!str_starts(buf_str(&ir), "{") || !str_ends(request, "}"))
        return;
    keep_as_input(buf_str(&ir));
    AUTO_BUF Buf with_ir = {0};
    buf_add(&with_ir, str_slice(request, 0, request.len - 1));
    buf_printf(&with_ir, ",\"code\":null,\"ir\":%.*s}", (int)ir.len, ir.ptr);
    AUTO_BUF Buf from_source = member_of_reply(REQUEST_RUN, request, answers, "out");
    AUTO_BUF Buf from_ir = member_of_reply(REQUEST_RUN, buf_str(&with_ir), answers, "out");
    REQUIRE(str_equal(buf_str(&from_source), buf_str(&from_ir)) || str_is(buf_str(&from_source), "null") ||
            str_is(buf_str(&from_ir), "null"));
}

void fuzz_one(Str input)
{
    static const char *const actions[] = {
        [REQUEST_VALIDATE] = "validate", [REQUEST_COMPILE] = "compile", [REQUEST_AUDIT] = "audit"};
    Str action = str_cut(&input, PART_END);
    Str source = str_cut(&input, PART_END);
    AUTO_BUF Buf request = world_request("code", source, str_cut(&input, PART_END));
    RequestKind kind = REQUEST_AUDIT;
    while (kind != REQUEST_RUN && !str_is(action, actions[kind]))
        kind--;
    if (str_is(action, "compare")) {
        compare_with_ir(buf_str(&request), input);
        return;
    }
    AUTO_BUF Buf reply = world_serve(request_serve, kind, LISP_NONE, buf_str(&request), input);
}
