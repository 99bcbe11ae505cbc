/*
 * What a symbol means: a local, then a definition, then a builtin; or something in a namespace of the host's.
 * `roots.names` maps each definition's name to twice its slot, plus one once a def of it has been seen.
 */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/check/checker.h"
#include "worker/ptc/check/suggest.h"
#include "worker/ptc/components/environment.h"

static int64_t entry_of(Lisp *lisp, Term name)
{
    const Pair *found = tree_find(lisp, lisp->roots.names, name);
    return found ? found->value.integer : 2 * (int64_t)lisp->roots.names.len;
}

static uint32_t note(Lisp *lisp, Str text, bool is_defined)
{
    Term name = term_string(lisp, text);
    int64_t entry = entry_of(lisp, name) | is_defined;
    tree_add(lisp, &lisp->roots.names, name, term_int(entry));
    return (uint32_t)(entry / 2);
}

uint32_t name_define(Checker *checker, Str name)
{
    checker->lisp->has_defined = true;
    return note(checker->lisp, name, true);
}

bool name_is_defined(Checker *checker, Str name)
{
    return !checker->compiled && checker->lisp->roots.names.len &&
           entry_of(checker->lisp, term_string(checker->lisp, name)) % 2;
}

static Node check_data(Checker *checker, Str key)
{
    Node node = node_constant(checker, term_string(checker->lisp, key));
    node.run = run_data;
    return node;
}

static Node check_tool(Checker *checker, Str name)
{
    Lisp *lisp = checker->lisp;
    const Pair *tool = tree_find_flexibly(lisp, lisp->roots.tools, term_string(lisp, name));
    export_reaches(checker, "tool/", tool ? term_str(tool->value) : name);
    if (!tool && (lisp->assumes_tools || (checker->compiled && checker->compiled->is_unreached)))
        return node_constant(checker, term_text(lisp, TERM_TOOL, name));
    if (!tool)
        lisp_fail_hinting(lisp, FAULT_UNKNOWN_TOOL, suggest_tools(lisp), "there is no tool `%.*s`",
                          STR_ARG(name));
    return node_constant(checker, tool->value);
}

static const struct {
    char prefix[8];
    Node (*check)(Checker *checker, Str rest);
} namespaces[] = {{"data/", check_data}, {"tool/", check_tool}};

static noreturn void refuse(Checker *checker, Str name)
{
    Lisp *lisp = checker->lisp;
    if (special_find(name))
        lisp_fail_hinting(lisp, FAULT_FORM, "wrap it in a function, as in (fn [a b] (and a b))",
                          "`%.*s` is a special form, not a value", STR_ARG(name));
    lisp_fail_hinting(lisp, str_starts(name, ".") ? FAULT_METHOD : FAULT_UNBOUND, suggest_name(checker, name),
                      "`%.*s` is not defined", STR_ARG(name));
}

/* `before` is its value until the definition has run. */
static Node check_global(Checker *checker, const Form *symbol, Term before)
{
    Str *name = arena_alloc(&checker->lisp->arena, 1, sizeof *name);
    *name = symbol->text;
    return (Node){.run = run_global,
                  .place = symbol->place,
                  .slot = note(checker->lisp, *name, false),
                  .value = before,
                  .name = name};
}

/* A builtin that can look at the components has them attached now, before any call is made. */
static Node check_builtin(Checker *checker, Term builtin)
{
    if (builtin.type == TERM_BUILTIN && library_has(kernel_builtins, builtin.builtin))
        export_reaches(checker, "", str_from(builtin.builtin->usage.name));
    if (builtin.type == TERM_BUILTIN && (library_has(kernel_builtins, builtin.builtin) ||
                                         library_has(introspection_builtins, builtin.builtin)))
        environment_of(checker->lisp);
    return node_constant(checker, builtin);
}

Node check_symbol(Checker *checker, const Form *symbol, bool may_be_unknown)
{
    Str name = symbol->text;
    const Local *local = scope_find(checker, name);
    if (local)
        return scope_reference(checker, local);
    lisp_blame(checker->lisp, symbol->place);
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (str_starts(name, namespaces[i].prefix) && !str_is(name, namespaces[i].prefix))
            return namespaces[i].check(checker, str_skip(name, strlen(namespaces[i].prefix)));
    if (name.len == 2 && name.ptr[0] == '*' && name.ptr[1] >= '1' && name.ptr[1] < '1' + HISTORY_COUNT)
        return (Node){.run = run_history, .slot = (uint32_t)(name.ptr[1] - '1')};
    Term builtin = library_value(checker->lisp, name);
    Node node;
    if (export_check(checker, symbol, builtin.type != TERM_VACANT, &node))
        return node;
    if (builtin.type == TERM_VACANT && may_be_unknown && form_is_plain_name(symbol))
        return checker->compiled ? node_constant(checker, term_nil())
                                 : check_global(checker, symbol, term_nil());
    if (name_is_defined(checker, name))
        return check_global(checker, symbol, builtin);
    if (builtin.type == TERM_VACANT)
        refuse(checker, name);
    return check_builtin(checker, builtin);
}
