/* Checking expressions. Runs in the worker, on a tenant's forms; their nesting is capped. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/check/checker.h"

#include <stdarg.h>
#include <stdio.h>

static const Special *const special_tables[] = {binding_forms, branch_forms, sequence_forms, threading_forms};

const Special *special_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(special_tables); i++)
        for (const Special *row = special_tables[i]; row->check; row++)
            if (usage_is(&row->usage, name))
                return row;
    return NULL;
}

const Usage *special_usage(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(special_tables); i++)
        for (const Special *row = special_tables[i]; row->check; row++)
            if (index-- == 0)
                return &row->usage;
    return NULL;
}

void syntax_refuse(const Syntax *syntax, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Lisp *lisp = syntax->checker->lisp;
    lisp->at = syntax->place;
    lisp->within = syntax->usage;
    lisp_fail(lisp, FAULT_FORM, "%s", message);
}

Node *nodes_new(Checker *checker, size_t count)
{
    return arena_alloc(&checker->lisp->arena, count, sizeof(Node));
}

Node node_constant(Checker *checker, Term value)
{
    if (value.type >= TERM_BIG)
        vector_add(checker->lisp, &checker->lisp->roots.constants, value);
    return (Node){.run = run_constant, .value = value};
}

Node node_around(NodeRun *run, Place place, const Node *items, size_t count)
{
    return (Node){.run = run, .place = place, .items = items, .count = (uint32_t)count};
}

Node node_of(Checker *checker, NodeRun *run, Place place, const Node *items, size_t count)
{
    return node_around(run, place, memcpy(nodes_new(checker, count), items, count * sizeof *items), count);
}

Node node_calling(Checker *checker, const char *builtin, Place place, Node argument)
{
    Node node = node_of(checker, run_builtin, place, &argument, 1);
    node.value = builtin_term(library_find(str_from(builtin)));
    return node;
}

Node node_as_test(Node test)
{
    if (test.run == run_builtin && usage_is(&test.value.builtin->usage, STR("seq")))
        test.value = builtin_term(library_find(STR("not-empty")));
    return test;
}

Node node_choosing(const Syntax *syntax, Node test, Node then, Node otherwise)
{
    return node_of(syntax->checker, run_cond, syntax->place, (Node[]){node_as_test(test), then, otherwise},
                   3);
}

Node node_letting(Checker *checker, uint32_t slot, Node value, Node body)
{
    Pattern *pattern = arena_alloc(&checker->lisp->arena, 1, sizeof *pattern);
    Node node = node_of(checker, run_let, value.place, (Node[]){value, body}, 2);
    pattern->slot = slot;
    node.patterns = pattern;
    return node;
}

/* As in Clojure, a local may shadow a form that would be a macro there. */
static const Special *special_called(Checker *checker, const Form *head)
{
    const Special *special = head->kind == FORM_SYMBOL ? special_find(library_unprefixed(head->text)) : NULL;
    bool is_fixed = form_is_symbol(head, "if") || form_is_symbol(head, "do") || form_is_symbol(head, "def") ||
                    form_is_symbol(head, "recur") || form_is_symbol(head, "quote");
    return special && (is_fixed || !scope_find(checker, head->text)) ? special : NULL;
}

static Node check_special(Checker *checker, const Special *special, const Form *list, const Target *tail)
{
    Syntax syntax = {checker, &special->usage, list->place, list->items + 1, list->count - 1,
                     tail,    special->variant};
    if (!usage_takes(syntax.usage, syntax.count)) {
        checker->lisp->within = syntax.usage;
        usage_refuse(checker->lisp, FAULT_FORM_ARITY, syntax.count);
    }
    return special->check(&syntax);
}

/* `(doc map)` means the name, not its value. */
static Node check_argument(Checker *checker, const Node *callee, const Form *form)
{
    bool is_reference = callee->run == run_constant && callee->value.type == TERM_BUILTIN &&
                        library_takes_reference(callee->value.builtin) && form->kind == FORM_SYMBOL &&
                        !scope_find(checker, form->text) && !name_is_defined(checker, form->text) &&
                        !str_starts(form->text, "data/");
    return is_reference ? node_constant(checker, term_text(checker->lisp, TERM_SYMBOL, form->text))
                        : check_form(checker, form, NULL);
}

static Node check_call(Checker *checker, const Form *list)
{
    Node *items = nodes_new(checker, list->count);
    items[0] = check_form(checker, list->items, NULL);
    if (items->run == run_data)
        lisp_fail_hinting(checker->lisp, FAULT_FORM,
                          "write it without parentheses, or look inside it with get",
                          "%.*s is a value, not a function", STR_ARG(list->items->text));
    for (size_t i = 1; i < list->count; i++)
        items[i] = check_argument(checker, items, &list->items[i]);
    Term callee = items->run == run_constant ? items->value : term_nil();
    Node direct = node_around(NULL, list->place, items + 1, list->count - 1);
    direct.value = callee;
    if (callee.type == TERM_BUILTIN && usage_takes(&callee.builtin->usage, direct.count))
        direct.run = run_builtin;
    else if (callee.type == TERM_KEYWORD && direct.count == 1)
        direct.run = run_field;
    return direct.run ? direct : node_around(run_call, list->place, items, list->count);
}

static Node check_list(Checker *checker, const Form *list, const Target *tail)
{
    if (list->count == 0)
        return node_constant(checker, term_of(TERM_VECTOR));
    const Special *special = special_called(checker, list->items);
    return special ? check_special(checker, special, list, tail) : check_call(checker, list);
}

static Node check_short_fn(Checker *checker, const Form *form)
{
    Syntax syntax = {.checker = checker, .place = form->place};
    return check_function(&syntax, STR("the #(...) function"), NULL, form->items, form->count);
}

void check_descend(Checker *checker, Place place)
{
    lisp_blame(checker->lisp, place);
    lisp_descend(checker->lisp);
    if (checker->depth++ > NESTING_MAX)
        lisp_fail_hinting(checker->lisp, FAULT_FORM, "name the inner parts with let or def",
                          "forms are nested more than %d deep", NESTING_MAX);
}

Node check_form(Checker *checker, const Form *form, const Target *tail)
{
    Checker before = *checker;
    uint32_t next_slot = checker->scope->next_slot;
    check_descend(checker, form->place);
    Node node = form->kind == FORM_LITERAL    ? node_constant(checker, form->literal)
                : form->kind == FORM_SYMBOL   ? check_symbol(checker, form, false)
                : form->kind == FORM_LIST     ? check_list(checker, form, tail)
                : form->kind == FORM_SHORT_FN ? check_short_fn(checker, form)
                                              : check_collection(checker, form);
    node.place = node.place.line ? node.place : form->place;
    *checker = before;
    checker->scope->next_slot = next_slot;
    return node;
}

Node check_body(Checker *checker, const Form *forms, size_t count, const Target *tail)
{
    if (count <= 1)
        return count ? check_form(checker, forms, tail) : node_constant(checker, term_nil());
    Node *items = nodes_new(checker, count);
    for (size_t i = 0; i < count; i++)
        items[i] = check_form(checker, &forms[i], i + 1 == count ? tail : NULL);
    return node_around(run_do, forms->place, items, count);
}

const Function *check_program(Lisp *lisp, const Form *forms, struct Compiled *constant)
{
    Scope scope = {.next_slot = 1, .frame_slots = 1};
    Checker checker = {.lisp = lisp, .scope = &scope, .compiled = constant};
    Function *program = arena_alloc(&lisp->arena, 1, sizeof *program);
    Node *body = nodes_new(&checker, 1);
    *body = check_body(&checker, forms->items, forms->count, NULL);
    *program = (Function){.frame_slots = scope.frame_slots, .body = body};
    return program;
}
