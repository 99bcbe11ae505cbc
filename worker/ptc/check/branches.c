/* The special forms that choose. Runs in the worker, on a tenant's forms. */
#include "worker/ptc/check/checker.h"
#include "worker/ptc/data/vector.h"

/* What the forms in the family of `if` differ in. */
enum { HAS_BODY = 1, NEGATED = 2, TESTS_NIL = 4, TAKES_FIRST = 8 };

static Node check_then(const Syntax *syntax)
{
    return check_body(syntax->checker, syntax->args + 1, syntax->variant & HAS_BODY ? syntax->count - 1 : 1,
                      syntax->tail);
}

static Node check_else(const Syntax *syntax)
{
    bool has_else = !(syntax->variant & HAS_BODY) && syntax->count == 3;
    return check_body(syntax->checker, has_else ? syntax->args + 2 : NULL, has_else, syntax->tail);
}

static Node check_if(const Syntax *syntax)
{
    Node test = check_form(syntax->checker, syntax->args, NULL);
    Node then = check_then(syntax);
    Node otherwise = check_else(syntax);
    return syntax->variant & NEGATED ? node_choosing(syntax, test, otherwise, then)
                                     : node_choosing(syntax, test, then, otherwise);
}

static Node check_if_let(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    const Form *binding = syntax->args;
    const Local *outside = checker->locals;
    if (binding->kind != FORM_VECTOR || binding->count != 2 || !form_is_plain_name(binding->items))
        syntax_refuse(syntax, "it binds one plain name; take the value apart with a let inside it");
    Node value = check_form(checker, &binding->items[1], NULL);
    Node bound = {.run = run_local, .slot = check_name(checker, binding->items)};
    Node then = check_then(syntax);
    checker->locals = outside;
    if (syntax->variant & TAKES_FIRST) {
        value = node_calling(checker, "seq", syntax->place, value);
        then = node_letting(checker, bound.slot, node_calling(checker, "first", syntax->place, bound), then);
    }
    Node test = syntax->variant & TESTS_NIL ? node_calling(checker, "some?", syntax->place, bound) : bound;
    return node_letting(checker, bound.slot, value, node_choosing(syntax, test, then, check_else(syntax)));
}

static Node check_cond(const Syntax *syntax)
{
    Node *items = nodes_new(syntax->checker, syntax->count);
    if (syntax->count % 2)
        syntax_refuse(syntax, "each test needs a result; write a default as :else value");
    for (size_t i = 0; i < syntax->count; i += 2) {
        items[i] = node_as_test(check_form(syntax->checker, &syntax->args[i], NULL));
        items[i + 1] = check_form(syntax->checker, &syntax->args[i + 1], syntax->tail);
    }
    return node_around(run_cond, syntax->place, items, syntax->count);
}

static Node check_condp(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    Node values[2], held[2];
    for (size_t i = 0; i < 2; i++) {
        values[i] = check_form(checker, &syntax->args[i], NULL);
        held[i] = (Node){.run = run_local, .slot = scope_reserve(checker)};
    }
    size_t count = syntax->count - 2;
    Node *items = nodes_new(checker, count);
    for (size_t i = 0; i < count; i++) {
        const Form *form = &syntax->args[2 + i];
        bool is_test = i % 2 == 0 && i + 1 < count;
        if (form_is_keyword(form, ">>"))
            syntax_refuse(syntax, "there is no :>>");
        items[i] = check_form(checker, form, is_test ? NULL : syntax->tail);
        if (is_test)
            items[i] = node_of(checker, run_call, form->place, (Node[]){held[0], items[i], held[1]}, 3);
    }
    Node choice = node_around(run_cond, syntax->place, items, count);
    return node_letting(checker, held[0].slot, values[0],
                        node_letting(checker, held[1].slot, values[1], choice));
}

/* A vector of what one clause of `case` matches. */
static Term check_constants(const Syntax *syntax, const Form *test)
{
    Lisp *lisp = syntax->checker->lisp;
    const Form *forms = test->kind == FORM_LIST ? test->items : test;
    for (size_t i = 0; i < (test->kind == FORM_LIST ? test->count : 1); i++)
        if (forms[i].kind == FORM_SYMBOL)
            syntax_refuse(syntax, "`%.*s` is not a constant; compare with cond or condp",
                          STR_ARG(forms[i].text));
    Term quoted = form_quoted(lisp, test);
    return test->kind == FORM_LIST ? quoted : vector_of(lisp, &quoted, 1);
}

static Node check_case(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    size_t clauses = (syntax->count - 1) / 2;
    Node *items = nodes_new(checker, clauses + 2);
    Term constants = term_of(TERM_VECTOR);
    items[0] = check_form(checker, syntax->args, NULL);
    for (size_t i = 0; i < clauses; i++) {
        vector_add(checker->lisp, &constants, check_constants(syntax, &syntax->args[1 + 2 * i]));
        items[1 + i] = check_form(checker, &syntax->args[2 + 2 * i], syntax->tail);
    }
    items[1 + clauses] =
        check_body(checker, &syntax->args[syntax->count - 1], syntax->count % 2 == 0, syntax->tail);
    Node node = node_around(run_case, syntax->place, items, clauses + 2);
    node.value = node_constant(checker, constants).value;
    return node;
}

static Node check_logic(const Syntax *syntax)
{
    bool is_or = syntax->variant;
    if (syntax->count == 0)
        return node_constant(syntax->checker, is_or ? term_nil() : term_bool(true));
    Node *items = nodes_new(syntax->checker, syntax->count);
    for (size_t i = 0; i < syntax->count; i++) {
        const Form *operand = &syntax->args[i];
        bool is_last = i + 1 == syntax->count;
        items[i] = is_or && operand->kind == FORM_SYMBOL
                       ? check_symbol(syntax->checker, operand, true)
                       : check_form(syntax->checker, operand, is_last ? syntax->tail : NULL);
        items[i] = is_or || is_last ? items[i] : node_as_test(items[i]);
    }
    return node_around(is_or ? run_or : run_and, syntax->place, items, syntax->count);
}

const Special branch_forms[] = {
    {{"if", 2, 3, "test then else?", "Chooses. Only nil and false are falsy."}, check_if, 0},
    {{"if-not", 2, 3, "test then else?", "Chooses, with the test negated."}, check_if, NEGATED},
    {{"when", 1, MANY, "test body...", "The body if the test is truthy, else nil."}, check_if, HAS_BODY},
    {{"when-not", 1, MANY, "test body...", "The body if the test is falsy, else nil."},
     check_if,
     HAS_BODY | NEGATED},
    {{"if-let", 2, 3, "[name value] then else?", "Binds the value if it is truthy."}, check_if_let, 0},
    {{"if-some", 3, 3, "[name value] then else", "Binds the value unless it is nil."},
     check_if_let,
     TESTS_NIL},
    {{"when-let", 1, MANY, "[name value] body...", "The body if the value is truthy."},
     check_if_let,
     HAS_BODY},
    {{"when-some", 1, MANY, "[name value] body...", "The body unless the value is nil."},
     check_if_let,
     HAS_BODY | TESTS_NIL},
    {{"when-first", 1, MANY, "[name coll] body...", "The body with the first item, if there is one."},
     check_if_let,
     HAS_BODY | TAKES_FIRST},
    {{"cond", 0, MANY, "test result ...", "The result of the first truthy test, else nil."}, check_cond, 0},
    {{"condp", 3, MANY, "pred value test result ... default?",
      "The result of the first truthy (pred test value)."},
     check_condp,
     0},
    {{"case", 1, MANY, "value constant result ... default?", "Chooses by constants; (a b) matches either."},
     check_case,
     0},
    {{"and", 0, MANY, "x...", "The first falsy value, else the last."}, check_logic, false},
    {{"or", 0, MANY, "x...", "The first truthy value, else the last. An undefined name is nil."},
     check_logic,
     true},
    {.check = NULL},
};
