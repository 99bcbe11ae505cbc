/* The special forms that bind names and make functions. Runs in the worker, on a tenant's forms. */
#include "worker/ptc/check/checker.h"

Node check_bindings(const Syntax *syntax, const Form *vector, Node **body)
{
    Checker *checker = syntax->checker;
    if (vector->kind != FORM_VECTOR || vector->count % 2)
        syntax_refuse(syntax, "the bindings must be a vector with a value for each name");
    size_t count = vector->count / 2;
    Node *items = nodes_new(checker, count + 1);
    Pattern *patterns = arena_alloc(&checker->lisp->arena, count, sizeof *patterns);
    for (size_t i = 0; i < count; i++) {
        items[i] = check_form(checker, &vector->items[2 * i + 1], NULL);
        patterns[i] = check_pattern(checker, &vector->items[2 * i], scope_reserve(checker));
    }
    Node node = node_around(run_let, syntax->place, items, count + 1);
    node.patterns = patterns;
    *body = &items[count];
    return node;
}

static Node check_let(const Syntax *syntax)
{
    Node *body = NULL;
    Node node = check_bindings(syntax, syntax->args, &body);
    *body = check_body(syntax->checker, syntax->args + 1, syntax->count - 1, syntax->tail);
    return node;
}

static Node check_loop(const Syntax *syntax)
{
    Node *body = NULL;
    Node node = check_bindings(syntax, syntax->args, &body);
    *body = check_body(syntax->checker, syntax->args + 1, syntax->count - 1,
                       &(Target){node.patterns, node.count - 1});
    node.run = run_loop;
    return node;
}

static Node check_recur(const Syntax *syntax)
{
    if (!syntax->tail)
        syntax_refuse(syntax, "it must be the last thing that a loop or a function does");
    if (syntax->count != syntax->tail->count)
        syntax_refuse(syntax, "it needs one value for each binding: %zu, not %zu", syntax->tail->count,
                      syntax->count);
    Node *items = nodes_new(syntax->checker, syntax->count);
    for (size_t i = 0; i < syntax->count; i++)
        items[i] = check_form(syntax->checker, &syntax->args[i], NULL);
    Node node = node_around(run_recur, syntax->place, items, syntax->count);
    node.patterns = syntax->tail->patterns;
    return node;
}

/* Arguments arrive in the slots after the function's own, so those are reserved before any part's. */
static Target check_parameters(Checker *checker, const Form *vector, Function *function)
{
    function->has_rest = vector->count >= 2 && form_is_symbol(&vector->items[vector->count - 2], "&");
    size_t count = vector->count - function->has_rest;
    Pattern *patterns = arena_alloc(&checker->lisp->arena, count, sizeof *patterns);
    function->required = count - function->has_rest;
    function->parameters = patterns;
    for (size_t i = 0; i < count; i++)
        patterns[i].slot = scope_reserve(checker);
    for (size_t i = 0; i < count; i++) {
        bool is_rest = i == function->required;
        patterns[i] = check_pattern(checker, &vector->items[i + is_rest], patterns[i].slot);
        patterns[i].is_rest = is_rest;
        function->destructures |= patterns[i].kind != PATTERN_NAME;
    }
    return (Target){patterns, count};
}

Node check_function(const Syntax *syntax, Str name, const Form *self, const Form *forms, size_t count)
{
    if (count == 0 || forms->kind != FORM_VECTOR)
        syntax_refuse(syntax,
                      count && forms->kind == FORM_LIST
                          ? "a function has one parameter vector; use [x & more] for optional arguments"
                          : "expected a vector of parameters");
    Checker inner = *syntax->checker;
    Scope scope = {.outer = inner.scope, .captured.budget = inner.lisp->budget};
    Function *function = arena_alloc(&inner.lisp->arena, 1, sizeof *function);
    Node *body = nodes_new(&inner, 1);
    inner.scope = &scope;
    if (self)
        check_name(&inner, self);
    else
        scope_reserve(&inner);
    Target target = check_parameters(&inner, forms, function);
    *body = check_body(&inner, forms + 1, count - 1, &target);
    function->name = name;
    function->body = body;
    return scope_close(&inner, function);
}

static Node check_fn(const Syntax *syntax)
{
    const Form *self = syntax->args->kind == FORM_SYMBOL ? syntax->args : NULL;
    size_t skipped = self != NULL;
    return check_function(syntax, self ? self->text : STR("the function"), self, syntax->args + skipped,
                          syntax->count - skipped);
}

static Node check_letfn(const Syntax *syntax)
{
    const Form *functions = syntax->args->items;
    size_t count = syntax->args->count;
    Node *items = nodes_new(syntax->checker, count + 1);
    Pattern *patterns = arena_alloc(&syntax->checker->lisp->arena, count, sizeof *patterns);
    if (syntax->args->kind != FORM_VECTOR)
        syntax_refuse(syntax, "expected a vector of functions");
    for (size_t i = 0; i < count; i++) {
        if (functions[i].kind != FORM_LIST || functions[i].count == 0)
            syntax_refuse(syntax, "each function is (name [parameters] body)");
        patterns[i].slot = check_name(syntax->checker, functions[i].items);
    }
    for (size_t i = 0; i < count; i++)
        items[i] = check_function(syntax, functions[i].items->text, NULL, functions[i].items + 1,
                                  functions[i].count - 1);
    items[count] = check_body(syntax->checker, syntax->args + 1, syntax->count - 1, syntax->tail);
    Node node = node_around(run_letfn, syntax->place, items, count + 1);
    node.patterns = patterns;
    return node;
}

typedef enum { DEFINE_VALUE, DEFINE_ONCE, DEFINE_FUNCTION } Definition;

static Node check_defined_value(const Syntax *syntax)
{
    const Form *rest = syntax->args + 1;
    const Form *end = syntax->args + syntax->count;
    rest += rest + 1 < end && rest->literal.type == TERM_STRING;
    if (syntax->variant == DEFINE_FUNCTION) {
        rest += rest + 1 < end && rest->kind == FORM_MAP;
        return check_function(syntax, syntax->args->text, NULL, rest, (size_t)(end - rest));
    }
    if (rest + 1 != end)
        syntax_refuse(syntax, "only a docstring may stand between the name and the value");
    return check_form(syntax->checker, rest, NULL);
}

static Node check_def(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    if (checker->compiled)
        syntax_refuse(syntax, "a component defines names only at its top level");
    if (!form_is_plain_name(syntax->args))
        syntax_refuse(syntax, "`%.*s` is not a name that can be defined", STR_ARG(syntax->args->text));
    uint32_t slot = name_define(checker, syntax->args->text);
    Node value = check_defined_value(syntax);
    Node node = node_of(checker, syntax->variant == DEFINE_ONCE ? run_define_once : run_define, syntax->place,
                        &value, 1);
    node.slot = slot;
    node.value = node_constant(checker, term_text(checker->lisp, TERM_VAR, syntax->args->text)).value;
    return node;
}

const Special binding_forms[] = {
    {{"let", 1, MANY, "[name value ...] body...", "Binds names or patterns in order, for the body."},
     check_let,
     0},
    {{"loop", 1, MANY, "[name value ...] body...", "A let that recur can repeat."}, check_loop, 0},
    {{"recur", 0, MANY, "value...", "Repeats the nearest loop or function, from its tail position."},
     check_recur,
     0},
    {{"fn", 1, MANY, "name? [parameters] body...", "A function. `& more` takes further arguments."},
     check_fn,
     0},
    {{"letfn", 1, MANY, "[(name [parameters] body...) ...] body...",
      "Local functions that can call each other."},
     check_letfn,
     0},
    {{"def", 2, 3, "name doc? value", "Defines a global name."}, check_def, DEFINE_VALUE},
    {{"defonce", 2, 3, "name doc? value", "Defines a global name unless it has a value."},
     check_def,
     DEFINE_ONCE},
    {{"defn", 2, MANY, "name doc? [parameters] body...", "Defines a global function."},
     check_def,
     DEFINE_FUNCTION},
    {{"defn-", 2, MANY, "name doc? [parameters] body...", "As defn; in a component, a private function."},
     check_def,
     DEFINE_FUNCTION},
    {.check = NULL},
};
