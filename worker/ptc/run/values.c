/* The nodes that fetch or build a value. Runs in the worker, on a tenant's checked program. */
#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"
#include "worker/ptc/run/node.h"

Term run_constant(Lisp *lisp, const Node *node, Term *frame)
{
    (void)lisp, (void)frame;
    return node->value;
}

Term run_local(Lisp *lisp, const Node *node, Term *frame)
{
    (void)lisp;
    return frame[node->slot];
}

Term run_captured(Lisp *lisp, const Node *node, Term *frame)
{
    (void)lisp;
    return frame[0].block->items[1 + node->slot];
}

/* A definition is kept in a box, because a vector cannot hold a vacant item. */
Term run_global(Lisp *lisp, const Node *node, Term *frame)
{
    (void)frame;
    Term box = vector_get(lisp->roots.globals, node->slot);
    if (box.type != TERM_NIL)
        return box.block->items[0];
    if (node->value.type != TERM_VACANT)
        return node->value;
    lisp_blame(lisp, node->place);
    lisp_fail(lisp, FAULT_UNBOUND, "`%.*s` is used before its def has run", STR_ARG(*node->name));
}

Term run_define(Lisp *lisp, const Node *node, Term *frame)
{
    Term value = node_run(lisp, node->items, frame);
    lisp->has_defined = true;
    while (lisp->roots.globals.len <= node->slot)
        vector_add(lisp, &lisp->roots.globals, term_nil());
    vector_replace(lisp, &lisp->roots.globals, node->slot, term_holding(lisp, TERM_NODE, &value, 1));
    return node->value;
}

Term run_define_once(Lisp *lisp, const Node *node, Term *frame)
{
    return vector_get(lisp->roots.globals, node->slot).type == TERM_NIL ? run_define(lisp, node, frame)
                                                                        : node->value;
}

Term run_data(Lisp *lisp, const Node *node, Term *frame)
{
    (void)frame;
    const Pair *found = tree_find_flexibly(lisp, lisp->roots.context, node->value);
    if (!found && lisp->refuses_missing_data) {
        lisp_blame(lisp, node->place);
        lisp_fail_hinting(lisp, FAULT_UNBOUND, "a mission has only the data that its manifest gives it",
                          "there is no data/%.*s", STR_ARG(term_str(node->value)));
    }
    return found ? found->value : term_nil();
}

Term run_history(Lisp *lisp, const Node *node, Term *frame)
{
    (void)frame;
    lisp->has_read_history = true;
    return lisp->roots.history[node->slot];
}

Term run_vector(Lisp *lisp, const Node *node, Term *frame)
{
    Term *items = node_stack_items(lisp, node, frame);
    lisp_work(lisp, node->count);
    lisp->top = items;
    return vector_of(lisp, items, node->count);
}

Term run_tree(Lisp *lisp, const Node *node, Term *frame)
{
    Term *items = node_stack_items(lisp, node, frame);
    lisp->top = items;
    return tree_of(lisp, node->value.type, items, node->count);
}

Term run_record(Lisp *lisp, const Node *node, Term *frame)
{
    Term *values = node_stack_items(lisp, node, frame);
    Term record = node->value;
    Pair *pairs = tree_copy_leaf(lisp, &record);
    for (uint32_t i = 0; i < node->count; i++)
        pairs[node->positions[i]].value = values[i];
    lisp->top = values;
    return record;
}

void closure_capture(Lisp *lisp, const Node *node, Term *frame, Term closure)
{
    lisp_work(lisp, node->count);
    for (uint32_t i = 0; i < node->count; i++)
        closure.block->items[1 + i] = node_run(lisp, &node->items[i], frame);
}

Term run_closure(Lisp *lisp, const Node *node, Term *frame)
{
    Term closure = term_function(lisp, TERM_CLOSURE, node->function, node->count);
    closure_capture(lisp, node, frame, closure);
    return closure;
}
