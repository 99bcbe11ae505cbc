/* PTC-Lisp: reader, checker, evaluator and reply. The input's parts: program, other fields, tools' answers.
 */
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/worker/world.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/serve.h"

/* clang-format off */
static const char *const values[] = {
    "nil", "true", "0", "1", "-1", "2", "3", "33", "64", "1000", "100000", "2147483647", "4294967296",
    "9223372036854775807", "-9223372036854775808", "99999999999999999999999", "0.5", "-2.5", "1e19", "1e308",
    "##NaN", "##Inf", "##-Inf", "\"\"", "\"a\"", "\"a,b c\\n\"", "\"e\\u0301😀ß\"", "\"12\"", "\"%5s %d %.2f\"",
    "\"$1\"", "\"2024-02-29\"", "\"2024-02-29T23:59:59.5+05:30\"", "\"{\\\"a\\\": [1]}\"", "\\a", ":a", ":a/b", "'x",
    "#\"\"", "#\"(a*)*|\\b\"", "[]", "[1 2 3]", "[:a :b]", "[\"b\" \"a\"]", "[[1 2] [3 4]]", "[nil 1.5 \"a\"]",
    "[{:a 1} {:a 2 :b [3]}]", "{}", "{:a 1 \"b\" {:c [2]}}", "{[1] #{2}}", "#{}", "#{1 :a \"b\"}", "(range)",
    "(range 40)", "(range 1100)", "(range 20000)", "(repeat 1)", "(cycle [1 2])", "(iterate vector 1)",
    "(zipmap (range 40) (map str (range 40)))", "(set (map str (range 70)))", "(mapv str (range 40))",
    "(format \"%200000s\" \"é\")", "(reduce (fn [v _] [v v]) 1 (range 40))", "(reduce vector (range 2000))",
    "(bit-shift-left 1 62)", "(reduce * (range 1 400))", "(LocalDate/parse \"2024-01-31\")",
    "(Instant/parse \"1969-12-31T23:59:59.999Z\")", "inc", "+", "<", "str", "vector", "identity", "conj", "compare",
    "odd?", "(fn [& xs] (vec xs))", "(fn [x] [(str x) x])", "(fn [a b] (count (str a b)))", "#(return %)", "(fn f [& x] (f x))",
    "tool/echo", "(tool/echo {:a 1})", "data/x", "*1", "x", "[x 1]", "[x [1 2] :when x]", "[{:keys [a] :as m} {:a 1}]",
    "[[a & r] [1 2]]", "(recur 1)", NULL};
/* clang-format on */

static bool callable_at(size_t index, Callable *callable)
{
    const Usage *usage = library_usage(index);
    if (usage)
        *callable = usage->min == CONSTANT
                        ? (Callable){"identity ", usage->name, 0, 0}
                        : (Callable){"", usage->name, (size_t)usage->min, (size_t)usage->max};
    return usage;
}

const Vocabulary fuzz_vocabulary = {values, callable_at};

void fuzz_one(Str input)
{
    Str source = str_cut(&input, PART_END);
    AUTO_BUF Buf request = world_request("lisp", source, str_cut(&input, PART_END));
    AUTO_BUF Buf reply = world_serve(ptc_serve, REQUEST_PTC, LISP_PROGRAM, buf_str(&request), input);
}
