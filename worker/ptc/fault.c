/* Failures, worded for a model that will try again. Messages quote a tenant's source and data, cut short. */
#include "lib/utf8.h"
#include "worker/ptc/data/print.h"
#include "worker/ptc/lisp.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_MAX_BYTES = 1024, SHOWN_MAX_BYTES = 80 };

static const struct {
    char name[28];
    bool shows_usage;
    const char *advice;
} kinds[] = {
    [FAULT_REQUEST] = {"bad_request", false,
                       "send {\"lisp\": \"(+ 1 2)\"}; context, signature and subagent_budget are optional"},
    [FAULT_PARSE] = {"parse_error", false, "check the brackets and quotes at this place"},
    [FAULT_FORM] = {"invalid_form", true, "see (doc name) for the shape of a form"},
    [FAULT_FORM_ARITY] = {"invalid_arity", true, "check the number of arguments"},
    [FAULT_DUPLICATE_KEY] = {"duplicate_key", false, "remove one of the two"},
    [FAULT_PATTERN] = {"unsupported_pattern", false, "bind a name, [a b & more] or {:keys [a b]}"},
    [FAULT_UNBOUND] = {"unbound_var", false,
                       "define a name before its first use; (apropos \"word\") searches the builtins"},
    [FAULT_UNKNOWN_TOOL] = {"unknown_tool", false,
                            "no tools are declared, so compute the result from data/ alone"},
    [FAULT_METHOD] = {"unsupported_method", false,
                      "there is no Java here; (apropos \".\") lists the methods that are imitated"},
    [FAULT_MANIFEST] = {"invalid_manifest", false, "correct the manifest"},
    [FAULT_COMPONENT] =
        {"invalid_component", false,
         "a component is (ns name), then def, defn and defn-, each with an optional docstring and map"},
    [FAULT_OVERRIDE] = {"override_invalid", false,
                        "materialize the candidate again, against the component that is installed now"},
    [FAULT_CANDIDATE] = {"candidate_invalid", false, "correct the candidate"},
    [FAULT_CONTRACT] = {"prelude_contract_error", false,
                        "(doc ref) shows an export's contract; nothing is coerced"},
    [FAULT_KERNEL] = {"kernel_error", true, "check the manifest's missions, and the run's limits"},
    [FAULT_EVIDENCE] = {"evidence_unavailable", true, "(analysis/runs) lists the runs that are recorded"},
    [FAULT_RESULT_SIZE] = {"result_too_large", false,
                           "bind a large value, and return a part of it, as with subs"},
    [FAULT_INSPECT_ONLY] = {"inspect_only_unavailable", false,
                            "only pure functions run in an inspect-only session"},
    [FAULT_TYPE] = {"type_error", true, "(describe x) shows the shape of a value"},
    [FAULT_ARITHMETIC] = {"arithmetic_error", false,
                          "check the operands first, as in (if (zero? n) 0 (/ x n))"},
    [FAULT_BUILTIN_ARITY] = {"arity_error", true, "check the number of arguments"},
    [FAULT_FUNCTION_ARITY] = {"arity_mismatch", false,
                              "pass one argument for each parameter; a map's entry is one argument, [k v]"},
    [FAULT_NOT_CALLABLE] =
        {"not_callable", false,
         "parentheses call their first item; write data as [1 2 3], and index it with nth"},
    [FAULT_DESTRUCTURE] = {"destructure_error", false, "[a b] takes a vector apart, and {:keys [a b]} a map"},
    [FAULT_RUNTIME] = {"runtime_error", true, "(describe x) shows the shape of a value"},
    [FAULT_TOOL_ARGUMENTS] = {"invalid_tool_args", false,
                              "call (tool/name), (tool/name {:key value}) or (tool/name :key value)"},
    [FAULT_TOOL] = {"tool_error", false,
                    "check the tool's arguments, and make no more calls than subagent_budget allows"},
    [FAULT_PMAP] = {"pmap_error", false, "give a value from each call, and decide after pmap"},
    [FAULT_PCALLS] = {"pcalls_error", false, "give a value from each function, and decide after pcalls"},
    [FAULT_JAVA_TYPE] = {"java_type_error", true, "Java names take exactly Java's types"},
    [FAULT_JAVA_DOMAIN] = {"java_domain_error", true, "Java names refuse bad input"},
    [FAULT_FAIL] = {"fail", false, "the program chose to fail; `value` holds its reason"},
    [FAULT_VALIDATION] =
        {"validation_error", false,
         "make the result fit the signature; nothing is coerced, and / always gives a float"},
    [FAULT_TIMEOUT] = {"timeout", false,
                       "do less work: filter early, and look values up in a map rather than by nested loops"},
    [FAULT_MEMORY] = {"memory_exceeded", false,
                      "build less: sequences are eager, so reduce or loop rather than make a huge one"},
    [FAULT_STEPS] = {"loop_limit_exceeded", false, "check that each loop reaches its end"},
};

const char *fault_name(FaultKind kind)
{
    return kinds[kind].name;
}

FaultKind fault_named(Str name)
{
    FaultKind kind = COUNT_OF(kinds) - 1;
    while (kind != FAULT_NONE && !str_is(name, kinds[kind].name))
        kind--;
    return kind;
}

void usage_write(Buf *out, const Usage *usage, const char *separator)
{
    if (usage->min == CONSTANT) {
        buf_add_c(out, usage->name);
        return;
    }
    Str rest = str_from(usage->forms);
    do {
        Str arguments = str_trim(str_cut(&rest, '|'));
        buf_printf(out, "(%s%s%.*s)%s", usage->name, arguments.len ? " " : "", STR_ARG(arguments),
                   rest.len ? separator : "");
    } while (rest.len);
}

static Str usual_hint(const Lisp *lisp, FaultKind kind, Buf *storage)
{
    if (!lisp->within || !kinds[kind].shows_usage)
        return str_from(kinds[kind].advice);
    usage_write(storage, lisp->within, " or ");
    buf_printf(storage, ": %s", lisp->within->help);
    return buf_str(storage);
}

PRINTF_LIKE(4, 0)
static noreturn void raise_fault(Lisp *lisp, FaultKind kind, const char *hint, const char *format,
                                 va_list arguments)
{
    char message[MESSAGE_MAX_BYTES];
    Buf storage = {0};
    bool is_limit = kind >= FAULT_TIMEOUT;
    int used = lisp->within && !is_limit ? snprintf(message, sizeof message, "%s: ", lisp->within->name) : 0;
    vsnprintf(message + used, sizeof message - (size_t)used, format, arguments);
    Fault fault = {
        .kind = lisp->parallel && !is_limit ? lisp->parallel : kind,
        .place = lisp->at,
        .message = str_from(message),
        .hint = hint ? str_from(hint) : usual_hint(lisp, kind, &storage),
    };
    const NearKey *blamed = lisp->near_keys.blamed;
    if (blamed && (kind == FAULT_TYPE || kind == FAULT_JAVA_TYPE || kind == FAULT_TOOL_ARGUMENTS)) {
        fault.hint = str_from(blamed->advice);
        fault.place = fault.place.line ? fault.place : blamed->place;
    }
    lisp->hooks->on_fault(lisp, &fault);
    abort();
}

void lisp_fail(Lisp *lisp, FaultKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_fault(lisp, kind, NULL, format, arguments);
}

void lisp_fail_hinting(Lisp *lisp, FaultKind kind, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_fault(lisp, kind, hint, format, arguments);
}

void lisp_give_up(Lisp *lisp, Term reason)
{
    Fault fault = {FAULT_FAIL, lisp->at, str_from(fault_show(lisp, reason)),
                   str_from(kinds[FAULT_FAIL].advice), reason};
    if (reason.type == TERM_STRING)
        fault.message = utf8_prefix(term_str(reason), MESSAGE_MAX_BYTES);
    lisp->hooks->on_fault(lisp, &fault);
    abort();
}

const char *fault_show(Lisp *lisp, Term term)
{
    AUTO_BUF Buf text = {.budget = lisp->budget};
    print_preview(lisp, &text, term, SHOWN_MAX_BYTES);
    return arena_copy(&lisp->arena, buf_str(&text)).ptr;
}

static const char *hint_for_value(Term got)
{
    if (got.type == TERM_ENDLESS)
        return "sequences are eager, so bound an endless one at once: (take n (iterate f x))";
    return got.type == TERM_NIL
               ? "a missing key gives nil: check its spelling, or give a default, as in (or x 0)"
               : NULL;
}

void lisp_expected(Lisp *lisp, const char *wanted, Term got)
{
    const char *name = lisp->within ? lisp->within->name : "";
    bool is_java = strchr(name, '.') || (name[0] >= 'A' && name[0] <= 'Z');
    lisp_fail_hinting(lisp, is_java ? FAULT_JAVA_TYPE : FAULT_TYPE, hint_for_value(got),
                      "expected %s, got %s", wanted, fault_show(lisp, got));
}

void usage_refuse(Lisp *lisp, FaultKind kind, size_t count)
{
    lisp_fail(lisp, kind, "cannot take %zu argument%s", count, count == 1 ? "" : "s");
}
