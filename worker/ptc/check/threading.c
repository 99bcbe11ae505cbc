/* The threading forms, which pass a value from step to step. Runs in the worker, on a tenant's forms. */
#include "worker/ptc/check/checker.h"

enum { AS_LAST = 1, STOPS_AT_NIL = 2, CONDITIONAL = 4 };

/* The step, with `value` as its first or last argument. */
static Form step_with(const Syntax *syntax, const Form *step, Form value)
{
    bool is_call = step->kind == FORM_LIST && step->count;
    const Form *old = is_call ? step->items : step;
    size_t count = is_call ? step->count : 1;
    size_t at = syntax->variant & AS_LAST ? count : 1;
    Form *items = arena_alloc(&syntax->checker->lisp->arena, count + 1, sizeof *items);
    memcpy(items, old, at * sizeof *items);
    items[at] = value;
    memcpy(items + at + 1, old + at, (count - at) * sizeof *items);
    return (Form){
        .kind = FORM_LIST, .place = step->place, .text = step->text, .items = items, .count = count + 1};
}

static Node check_thread(const Syntax *syntax)
{
    Form form = syntax->args[0];
    for (size_t i = 1; i < syntax->count; i++)
        form = step_with(syntax, &syntax->args[i], form);
    return check_form(syntax->checker, &form, syntax->tail);
}

/* Binds the slot to each of the items in turn, up to the last, which is the result. */
static Node rebinding(const Syntax *syntax, uint32_t slot, const Node *items, size_t count)
{
    Pattern *patterns = arena_alloc(&syntax->checker->lisp->arena, count, sizeof *patterns);
    for (size_t i = 0; i < count; i++)
        patterns[i].slot = slot;
    Node node = node_around(run_let, syntax->place, items, count);
    node.patterns = patterns;
    return node;
}

static Node check_as_thread(const Syntax *syntax)
{
    Node *items = nodes_new(syntax->checker, syntax->count - 1);
    items[0] = check_form(syntax->checker, syntax->args, NULL);
    uint32_t slot = check_name(syntax->checker, &syntax->args[1]);
    for (size_t i = 2; i < syntax->count; i++)
        items[i - 1] =
            check_form(syntax->checker, &syntax->args[i], i + 1 == syntax->count ? syntax->tail : NULL);
    return rebinding(syntax, slot, items, syntax->count - 1);
}

/* The value is kept under a name that no program can write. */
static Node check_guarded_thread(const Syntax *syntax)
{
    Checker *checker = syntax->checker;
    size_t stride = syntax->variant & CONDITIONAL ? 2 : 1;
    size_t steps = (syntax->count - 1) / stride;
    if ((syntax->count - 1) % stride)
        syntax_refuse(syntax, "each test needs a step");
    Form name = {.kind = FORM_SYMBOL, .place = syntax->place, .text = STR("the threaded value")};
    Node *items = nodes_new(checker, steps + 1);
    items[0] = check_form(checker, syntax->args, NULL);
    Node value = {.run = run_local, .slot = check_name(checker, &name)};
    for (size_t i = 1; i <= steps; i++) {
        Form step = step_with(syntax, &syntax->args[i * stride], name);
        Node test = syntax->variant & STOPS_AT_NIL ? node_calling(checker, "some?", step.place, value)
                                                   : check_form(checker, &syntax->args[i * stride - 1], NULL);
        items[i] =
            node_choosing(syntax, test, check_form(checker, &step, i == steps ? syntax->tail : NULL), value);
    }
    return rebinding(syntax, value.slot, items, steps + 1);
}

const Special threading_forms[] = {
    {{"->", 1, MANY, "x step...", "Passes x through the steps as their first argument."}, check_thread, 0},
    {{"->>", 1, MANY, "x step...", "Passes x through the steps as their last argument."},
     check_thread,
     AS_LAST},
    {{"as->", 2, MANY, "x name step...", "Passes x through the steps under a name."}, check_as_thread, 0},
    {{"some->", 1, MANY, "x step...", "As ->, but stops at nil."}, check_guarded_thread, STOPS_AT_NIL},
    {{"some->>", 1, MANY, "x step...", "As ->>, but stops at nil."},
     check_guarded_thread,
     STOPS_AT_NIL | AS_LAST},
    {{"cond->", 1, MANY, "x test step ...", "As ->, with each step after its test."},
     check_guarded_thread,
     CONDITIONAL},
    {{"cond->>", 1, MANY, "x test step ...", "As ->>, with each step after its test."},
     check_guarded_thread,
     CONDITIONAL | AS_LAST},
    {.check = NULL},
};
