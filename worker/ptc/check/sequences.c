/* The special forms that run a body once, many times or never. Runs in the worker, on a tenant's forms. */
#include "worker/ptc/check/checker.h"

static Node check_do(const Syntax *syntax)
{
    return check_body(syntax->checker, syntax->args, syntax->count, syntax->tail);
}

static Node check_comment(const Syntax *syntax)
{
    return node_constant(syntax->checker, term_nil());
}

static Node check_quote(const Syntax *syntax)
{
    if (syntax->args->kind != FORM_SYMBOL)
        syntax_refuse(syntax, "only a symbol can be quoted; write data as a vector");
    return node_constant(syntax->checker, form_quoted(syntax->checker->lisp, syntax->args));
}

static Node check_captured_program(const Syntax *syntax)
{
    AUTO_BUF Buf source = {.budget = syntax->checker->lisp->budget};
    for (size_t i = 0; i < syntax->count; i++) {
        buf_add_c(&source, i ? "\n" : "");
        buf_add(&source, syntax->args[i].text);
    }
    return node_constant(syntax->checker, term_string(syntax->checker->lisp, buf_str(&source)));
}

/* `results` is the slot of the vector that `for` fills, or 0. */
static Node check_innermost(const Syntax *syntax, uint32_t results)
{
    Node items[] = {check_body(syntax->checker, syntax->args + 1, syntax->count - 1, NULL)};
    Node gather = node_of(syntax->checker, run_gather, syntax->place, items, 1);
    gather.slot = results;
    return results ? gather : items[0];
}

static Node check_clauses(const Syntax *syntax, size_t at, uint32_t results);

static Node check_each(const Syntax *syntax, Node source, size_t at, uint32_t results)
{
    Checker *checker = syntax->checker;
    Pattern *pattern = arena_alloc(&checker->lisp->arena, 1, sizeof *pattern);
    *pattern = check_pattern(checker, &syntax->args->items[at], scope_reserve(checker));
    Node node = node_of(checker, run_each, syntax->place,
                        (Node[]){source, check_clauses(syntax, at + 2, results)}, 2);
    node.patterns = pattern;
    return node;
}

/* Each clause encloses those after it. */
static Node check_clauses(const Syntax *syntax, size_t at, uint32_t results)
{
    if (at == syntax->args->count)
        return check_innermost(syntax, results);
    const Form *left = &syntax->args->items[at];
    check_descend(syntax->checker, left->place);
    if (form_is_keyword(left, "let")) {
        Node *body = NULL;
        Node node = check_bindings(syntax, left + 1, &body);
        *body = check_clauses(syntax, at + 2, results);
        return node;
    }
    Node value = check_form(syntax->checker, left + 1, NULL);
    if (left->literal.type != TERM_KEYWORD)
        return check_each(syntax, value, at, results);
    if (!form_is_keyword(left, "when") && !form_is_keyword(left, "while"))
        syntax_refuse(syntax, "%.*s is not :let, :when or :while", STR_ARG(left->text));
    Term otherwise = term_of(form_is_keyword(left, "while") ? TERM_JUMP : TERM_NIL);
    return node_choosing(syntax, value, check_clauses(syntax, at + 2, results),
                         node_constant(syntax->checker, otherwise));
}

static Node check_for(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    const Form *clauses = syntax->args;
    if (clauses->kind != FORM_VECTOR || clauses->count == 0 || clauses->count % 2 ||
        clauses->items->kind == FORM_LITERAL)
        syntax_refuse(syntax, "expected a vector that starts with a name and a collection");
    if (!syntax->variant)
        return check_clauses(syntax, 0, 0);
    Node results = {.run = run_local, .slot = scope_reserve(checker)};
    Node body =
        node_of(checker, run_do, syntax->place, (Node[]){check_clauses(syntax, 0, results.slot), results}, 2);
    return node_letting(checker, results.slot, node_constant(checker, term_of(TERM_VECTOR)), body);
}

static Node check_dotimes(const Syntax *syntax)
{
    if (syntax->args->kind != FORM_VECTOR || syntax->args->count != 2)
        syntax_refuse(syntax, "expected a vector of a name and a count");
    Node node = check_each(syntax, check_form(syntax->checker, &syntax->args->items[1], NULL), 0, 0);
    node.run = run_times;
    return node;
}

const Special sequence_forms[] = {
    {{"do", 0, MANY, "form...", "Runs the forms, and gives the last value."}, check_do, 0},
    {{"comment", 0, MANY, "form...", "Ignores the forms, and gives nil."}, check_comment, 0},
    {{"quote", 1, 1, "name", "A reference to a name, also written 'name."}, check_quote, 0},
    {{"program", 0, MANY, "form...", "The forms' source, unevaluated, as a string."},
     check_captured_program,
     0},
    {{"for", 2, MANY, "[name coll ...] body...",
      "A vector of the body's values. Takes :let, :when and :while."},
     check_for,
     true},
    {{"doseq", 2, MANY, "[name coll ...] body...", "As for, but gives nil."}, check_for, false},
    {{"dotimes", 1, MANY, "[name n] body...", "Runs the body for 0 to n-1, and gives nil."},
     check_dotimes,
     0},
    {.check = NULL},
};
