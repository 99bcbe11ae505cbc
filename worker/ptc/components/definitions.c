/* Compiling a component's definitions, and holding them to their contracts. Runs in the worker. */
#include "worker/ptc/check/checker.h"
#include "worker/ptc/components/environment.h"
#include "worker/ptc/contract.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/run/call.h"

#include <stdio.h>

static Term kept(Lisp *lisp, Term value)
{
    return node_constant(&(Checker){.lisp = lisp}, value).value;
}

Compiled *definition_need(Lisp *lisp, Definition *definition)
{
    Environment *environment = lisp->environment;
    if (definition->compiled)
        return definition->compiled;
    AUTO_BUF Buf ref = {.budget = lisp->budget};
    buf_add(&ref, definition->component->space);
    buf_add_char(&ref, '/');
    buf_add(&ref, definition->name);
    Compiled *compiled = definition->compiled = arena_alloc(&lisp->arena, 1, sizeof *compiled);
    *compiled =
        (Compiled){.definition = definition,
                   .ref = arena_copy(&lisp->arena, buf_str(&ref)),
                   .metadata.visibility = definition->component->metadata.visibility,
                   .value = definition->kind == DEFINES_CONSTANT
                                ? term_of(TERM_VACANT)
                                : kept(lisp, term_function(lisp, TERM_CLOSURE, &compiled->function, 0)),
                   .is_unreached = environment->compiles_unreached,
                   .next = environment->to_compile};
    return environment->to_compile = compiled;
}

static void check_part(Lisp *lisp, const Compiled *compiled, const Shape *shape, Term value)
{
    char subject[256];
    if (contract_fits(lisp, shape, value))
        return;
    snprintf(subject, sizeof subject, "%.*s: %.*s", STR_ARG(compiled->ref),
             STR_ARG(shape->name.len ? shape->name : STR("return")));
    lisp->within = NULL;
    contract_check(lisp, FAULT_CONTRACT, subject, shape, value);
}

/* Bad arguments are the caller's fault, and a bad result the definition's. */
static Term run_contract(Lisp *lisp, const Node *node, Term *frame)
{
    const Compiled *compiled = node->value.code;
    const Term *argument = frame + 1;
    for (const Shape *parameter = compiled->signature.parameters; parameter; parameter = parameter->next)
        check_part(lisp, compiled, parameter, *argument++);
    Term result = node_repeat(lisp, node->items, frame);
    lisp->at = node->place;
    check_part(lisp, compiled, compiled->signature.result, result);
    return result;
}

static void add_contract(Checker *checker, Compiled *compiled)
{
    Lisp *lisp = checker->lisp;
    Error err;
    size_t count = 0;
    lisp_blame(lisp, compiled->definition->place);
    if (!signature_parse(&lisp->arena, compiled->metadata.contract, SIGNATURE_STRICT, &compiled->signature,
                         &err))
        lisp_fail(lisp, FAULT_COMPONENT, "%.*s: %s", STR_ARG(compiled->ref), err.message);
    for (const Shape *parameter = compiled->signature.parameters; parameter; parameter = parameter->next)
        count++;
    if (compiled->function.has_rest || count != compiled->function.required)
        lisp_fail(lisp, FAULT_COMPONENT,
                  "%.*s: its signature has %zu parameter%s, so it must take exactly that",
                  STR_ARG(compiled->ref), count, count == 1 ? "" : "s");
    Node *guarded = nodes_new(checker, 1);
    *guarded = node_around(run_contract, compiled->definition->place, compiled->function.body, 1);
    guarded->value = (Term){.type = TERM_CODE, .code = compiled};
    compiled->function.body = guarded;
}

static void compile(Lisp *lisp, Compiled *compiled)
{
    static const Usage usage = {"defn", 2, MANY, "name doc? metadata? [parameters] body...", "A function."};
    const Definition *definition = compiled->definition;
    const Form *form = compiled->form = component_read_form(lisp, definition->text, definition->place);
    const Form *at = form->items + 2;
    const Form *end = form->items + form->count;
    Scope scope = {0};
    Checker checker = {.lisp = lisp, .scope = &scope, .compiled = compiled};
    if (definition->kind == DEFINES_CONSTANT) {
        metadata_read(lisp, &at, at < end ? end - 1 : end, "type visibility", &compiled->metadata);
        if (at + 1 != end)
            lisp_fail(lisp, FAULT_COMPONENT, "expected (def name doc? metadata? value)");
        compiled->function = *check_program(lisp, &(Form){.items = at, .count = 1}, compiled);
    } else {
        metadata_read(lisp, &at, end, "signature effect visibility", &compiled->metadata);
        Syntax syntax = {.checker = &checker, .usage = &usage, .place = definition->place};
        compiled->function = *check_function(&syntax, compiled->ref, NULL, at, (size_t)(end - at)).function;
        compiled->parameters = at;
    }
    if (compiled->metadata.contract.len)
        add_contract(&checker, compiled);
}

static void compile_queued(Lisp *lisp)
{
    Environment *environment = lisp->environment;
    for (Compiled *compiled; (compiled = environment->to_compile);) {
        environment->to_compile = compiled->next;
        compile(lisp, compiled);
        if (compiled->definition->kind == DEFINES_CONSTANT) {
            compiled->next = environment->to_evaluate;
            environment->to_evaluate = compiled;
        }
    }
}

static void compile_where(Lisp *lisp, Component *component, bool is_private)
{
    component_outline(lisp, component);
    for (size_t i = component->definition_count; i-- > 0;)
        if ((component->definitions[i].kind == DEFINES_PRIVATE) == is_private)
            definition_need(lisp, &component->definitions[i]);
    compile_queued(lisp);
}

void component_compile_exports(Lisp *lisp, Component *component)
{
    compile_where(lisp, component, false);
}

void environment_check(Lisp *lisp)
{
    Environment *environment = lisp->environment;
    for (Component *component = environment->components; component < environment_end(environment);
         component++) {
        compile_where(lisp, component, false);
        environment->compiles_unreached = true;
        compile_where(lisp, component, true);
        environment->compiles_unreached = false;
    }
}

static Term constant_value(Lisp *lisp, Compiled *compiled)
{
    if (compiled->value.type != TERM_VACANT)
        return compiled->value;
    lisp_blame(lisp, compiled->definition->place);
    if (compiled->is_evaluating)
        lisp_fail(lisp, FAULT_COMPONENT, "%.*s needs its own value", STR_ARG(compiled->ref));
    compiled->is_evaluating = true;
    lisp->environment->evaluating++;
    Term value = lisp_apply(lisp, term_function(lisp, TERM_CLOSURE, &compiled->function, 0), NULL, 0);
    lisp->environment->evaluating--;
    return compiled->value = kept(lisp, value);
}

Term run_component_constant(Lisp *lisp, const Node *node, Term *frame)
{
    (void)frame;
    return constant_value(lisp, (Compiled *)node->value.code);
}

/* An initialiser that calls `dir` or its like leaves the other constants, which may need it, for later. */
void environment_settle(Lisp *lisp)
{
    Environment *environment = lisp->environment;
    compile_queued(lisp);
    for (Compiled *compiled; !environment->evaluating && (compiled = environment->to_evaluate);) {
        environment->to_evaluate = compiled->next;
        constant_value(lisp, compiled);
    }
}

static void gather_reach(Lisp *lisp, Compiled *compiled, Term *reach)
{
    if (compiled->visit == lisp->environment->visit)
        return;
    compiled->visit = lisp->environment->visit;
    for (const Link *link = compiled->links; link; link = link->next) {
        lisp_descend(lisp);
        if (link->definition)
            gather_reach(lisp, link->definition->compiled, reach);
        else
            tree_add(lisp, reach, term_string(lisp, link->capability), term_nil());
    }
}

Term definition_reach(Lisp *lisp, const Definition *definition)
{
    Term reach = term_of(TERM_SET);
    lisp->environment->visit++;
    gather_reach(lisp, definition->compiled, &reach);
    return reach;
}
