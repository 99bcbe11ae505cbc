/* The nodes that choose, bind and repeat. Runs in the worker; every turn of a tenant's loop costs a step. */
#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/items.h"
#include "worker/ptc/run/node.h"

/* The last item is a tail call for the C compiler too. */
static Term run_last(Lisp *lisp, const Node *node, Term *frame)
{
    lisp_work(lisp, node->count);
    return node_run(lisp, &node->items[node->count - 1], frame);
}

Term run_do(Lisp *lisp, const Node *node, Term *frame)
{
    for (uint32_t i = 0; i + 1 < node->count; i++)
        node_run(lisp, &node->items[i], frame);
    return run_last(lisp, node, frame);
}

static Term run_until(Lisp *lisp, const Node *node, Term *frame, bool truth)
{
    for (uint32_t i = 0; i + 1 < node->count; i++) {
        Term value = node_run(lisp, &node->items[i], frame);
        lisp_work(lisp, 1);
        if (term_truthy(value) == truth)
            return value;
    }
    return node_run(lisp, &node->items[node->count - 1], frame);
}

Term run_and(Lisp *lisp, const Node *node, Term *frame)
{
    return run_until(lisp, node, frame, false);
}

Term run_or(Lisp *lisp, const Node *node, Term *frame)
{
    return run_until(lisp, node, frame, true);
}

Term run_cond(Lisp *lisp, const Node *node, Term *frame)
{
    uint32_t at = 0;
    while (at + 1 < node->count && !term_truthy(node_run(lisp, &node->items[at], frame)))
        at += 2;
    lisp_work(lisp, at);
    return at < node->count ? node_run(lisp, &node->items[min_size(at + 1, node->count - 1)], frame)
                            : term_nil();
}

Term run_case(Lisp *lisp, const Node *node, Term *frame)
{
    Term subject = node_run(lisp, node->items, frame);
    size_t clause = 0;
    while (clause < node->value.len && !items_include(lisp, vector_at(node->value, clause), subject))
        clause++;
    return node_run(lisp, &node->items[1 + clause], frame);
}

static const Node *bind_all(Lisp *lisp, const Node *node, Term *frame)
{
    lisp_work(lisp, node->count);
    for (uint32_t i = 0; i + 1 < node->count; i++)
        pattern_bind(lisp, &node->patterns[i], frame, node_run(lisp, &node->items[i], frame));
    return &node->items[node->count - 1];
}

Term run_let(Lisp *lisp, const Node *node, Term *frame)
{
    return node_run(lisp, bind_all(lisp, node, frame), frame);
}

Term run_letfn(Lisp *lisp, const Node *node, Term *frame)
{
    const Node *body = bind_all(lisp, node, frame);
    for (uint32_t i = 0; i + 1 < node->count; i++)
        closure_capture(lisp, &node->items[i], frame, frame[node->patterns[i].slot]);
    return node_run(lisp, body, frame);
}

Term run_loop(Lisp *lisp, const Node *node, Term *frame)
{
    return node_repeat(lisp, bind_all(lisp, node, frame), frame);
}

Term run_recur(Lisp *lisp, const Node *node, Term *frame)
{
    Term *values = node_stack_items(lisp, node, frame);
    for (uint32_t i = 0; i < node->count; i++)
        pattern_bind(lisp, &node->patterns[i], frame, values[i]);
    lisp->top = values;
    lisp->at = node->place;
    lisp_work(lisp, 1 + node->count);
    lisp_tidy(lisp);
    return term_of(TERM_JUMP);
}

/* False if the body jumps, which ends the loop. */
static bool run_turn(Lisp *lisp, const Node *node, Term *frame, Term item)
{
    lisp_work(lisp, 1);
    lisp_tidy(lisp);
    pattern_bind(lisp, node->patterns, frame, item);
    return node_run(lisp, &node->items[1], frame).type != TERM_JUMP;
}

static Term run_source(Lisp *lisp, const Node *node, Term *frame)
{
    Term source = node_run(lisp, node->items, frame);
    lisp_blame(lisp, node->items->place);
    return source;
}

Term run_each(Lisp *lisp, const Node *node, Term *frame)
{
    Term *items = lisp_hold(lisp, items_of(lisp, run_source(lisp, node, frame)));
    for (size_t i = 0; i < items->len && run_turn(lisp, node, frame, vector_at(*items, i));)
        i++;
    lisp_release(lisp, items);
    return term_nil();
}

Term run_times(Lisp *lisp, const Node *node, Term *frame)
{
    int64_t count = arithmetic_saturate(arithmetic_float(lisp, run_source(lisp, node, frame)));
    for (int64_t i = 0; i < count; i++)
        run_turn(lisp, node, frame, term_int(i));
    return term_nil();
}

Term run_gather(Lisp *lisp, const Node *node, Term *frame)
{
    vector_add(lisp, &frame[node->slot], node_run(lisp, node->items, frame));
    return term_nil();
}
