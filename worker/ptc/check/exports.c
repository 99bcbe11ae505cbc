/* Names that lie in components: who may refer to which, and what each definition thereby reaches. */
#include "worker/ptc/check/checker.h"
#include "worker/ptc/components/environment.h"

static void add_link(Checker *checker, Link link)
{
    if (!checker->compiled)
        return;
    Link *added = arena_alloc(&checker->lisp->arena, 1, sizeof *added);
    *added = (Link){checker->compiled->links, link.definition, link.capability};
    checker->compiled->links = added;
}

void export_reaches(Checker *checker, const char *prefix, Str name)
{
    AUTO_BUF Buf capability = {.budget = checker->lisp->budget};
    if (!checker->compiled)
        return;
    buf_printf(&capability, "%s%.*s", prefix, STR_ARG(name));
    add_link(checker, (Link){.capability = arena_copy(&checker->lisp->arena, buf_str(&capability))});
}

static void refuse_unless_visible(Checker *checker, const Definition *wanted, Str name)
{
    Lisp *lisp = checker->lisp;
    const Definition *from = checker->compiled ? checker->compiled->definition : NULL;
    if (from && from->component == wanted->component)
        return;
    if (wanted->kind == DEFINES_PRIVATE)
        lisp_fail_hinting(lisp, FAULT_UNBOUND, "(dir \"namespace\") lists a component's exports",
                          "`%.*s` is private to its component", STR_ARG(name));
    if (from && !from->component->member->depends_on[wanted->component - lisp->environment->components])
        lisp_fail_hinting(lisp, FAULT_COMPONENT, "add it to this component's dependencies in the manifest",
                          "`%.*s` is in '%.*s', which is not a declared dependency", STR_ARG(name),
                          STR_ARG(wanted->component->member->id));
    if (from && from->kind == DEFINES_CONSTANT)
        lisp_fail_hinting(lisp, FAULT_COMPONENT, "make it a function, with defn",
                          "a def cannot use another component's `%.*s`", STR_ARG(name));
}

bool export_check(Checker *checker, const Form *symbol, bool is_builtin, Node *node)
{
    Lisp *lisp = checker->lisp;
    Definition *found =
        checker->compiled ? component_definition(lisp, checker->compiled->definition->component, symbol->text)
                          : NULL;
    found = found || is_builtin ? found : environment_definition(lisp, symbol->text);
    lisp_blame(lisp, symbol->place);
    if (!found)
        return false;
    refuse_unless_visible(checker, found, symbol->text);
    Compiled *compiled = definition_need(lisp, found);
    add_link(checker, (Link){.definition = found});
    found->component->is_referenced |= !checker->compiled;
    *node = found->kind == DEFINES_CONSTANT
                ? (Node){.run = run_component_constant, .value = {.type = TERM_CODE, .code = compiled}}
                : (Node){.run = run_constant, .value = compiled->value};
    return true;
}
