/*
 * Checked code: a tree of nodes, each of which knows how to run itself. Names are already slots.
 * A frame lies on the evaluator's stack: the function itself, its arguments, then its other locals.
 */
#pragma once

#include "worker/ptc/lisp.h"

typedef struct Node Node;
typedef Term NodeRun(Lisp *lisp, const Node *node, Term *frame);

typedef enum { PATTERN_NAME, PATTERN_VECTOR, PATTERN_MAP } PatternKind;

/* The left side of a binding. The whole value goes to `slot`, named or not, which keeps it alive. */
typedef struct Pattern {
    PatternKind kind;
    uint32_t slot;
    Place place;
    size_t count;
    const struct Pattern *parts;
    const struct Pattern *rest; /* After `&`, or NULL. */
    bool is_rest;               /* It follows `&`, where a map pattern takes keys and values in turn. */
    const Node *key, *fallback; /* Of a part of a map pattern. `fallback` may be NULL. */
} Pattern;

typedef struct {
    Str name;
    size_t required; /* Arguments. */
    bool has_rest;
    bool destructures;
    const Pattern *parameters;
    size_t frame_slots;
    const Node *body;
} Function;

struct Node {
    NodeRun *run;
    Place place;
    uint32_t count; /* Of `items`. */
    uint32_t slot;
    const Node *items;
    Term value; /* Kept alive by the evaluator's constants. */
    union {
        const Pattern *patterns;
        const Function *function;
        const Str *name;
        const uint32_t *positions;
    };
};

/* Values (values.c). */
NodeRun run_constant; /* `value`. */
NodeRun run_local;    /* The frame's `slot`. */
NodeRun run_captured; /* The closure's `slot`. */
NodeRun
    run_global;   /* Definition `slot`; until that is made, `value`; if that is vacant, `name` is unbound. */
NodeRun run_data; /* The context's key `value`. */
NodeRun run_history;     /* Result number `slot`. */
NodeRun run_vector;      /* Of `items`. */
NodeRun run_tree;        /* `value`, an empty map or set, with `items`. */
NodeRun run_record;      /* The one-leaf map `value`, with `items` as the values at its `positions`. */
NodeRun run_closure;     /* `function`, capturing `items`. */
NodeRun run_define;      /* Definition `slot` becomes the one item. Gives `value`. */
NodeRun run_define_once; /* The same, unless it has been made. */

/* Calls (call.c). `items` are the arguments. */
NodeRun run_call;    /* The first item is the function. */
NodeRun run_builtin; /* `value`, which takes that many. */
NodeRun run_field;   /* The keyword `value`, on one argument. */

/* Control (control.c). */
NodeRun run_do;
NodeRun run_and;
NodeRun run_or;
NodeRun run_cond;  /* Tests and results in turn, then perhaps a default. */
NodeRun run_case;  /* A subject, a result for each vector of constants in `value`, then a default. */
NodeRun run_let;   /* An item for each of the `patterns`, then a body. */
NodeRun run_letfn; /* The same, but the items are closures that see one another. */
NodeRun run_loop;  /* The same, but the body is repeated for as long as it jumps. */
NodeRun run_recur; /* Binds `items` to `patterns`, and jumps. */
NodeRun
    run_each; /* Binds the pattern to each member of the first item, and runs the second until it jumps. */
NodeRun run_times;  /* The same for each number from 0 up to the first item. */
NodeRun run_gather; /* Appends the one item to the vector in `slot`. */

static inline Term node_run(Lisp *lisp, const Node *node, Term *frame)
{
    if (node->run == run_local)
        return frame[node->slot];
    return node->run == run_constant ? node->value : node->run(lisp, node, frame);
}

/* Says that what fails next is this place's doing, and no builtin's. */
static inline void lisp_blame(Lisp *lisp, Place place)
{
    lisp->at = place;
    lisp->within = NULL;
}

/* Runs the items onto the stack, and returns the first one's slot. */
static inline Term *node_stack_items(Lisp *lisp, const Node *node, Term *frame)
{
    Term *base = lisp->top;
    for (uint32_t i = 0; i < node->count; i++)
        lisp_hold(lisp, node_run(lisp, &node->items[i], frame));
    return base;
}

/* Copies the values that a closure made by `node` uses. */
void closure_capture(Lisp *lisp, const Node *node, Term *frame, Term closure);

/* Binds the parts of the value that is in the pattern's slot. */
void pattern_destructure(Lisp *lisp, const Pattern *pattern, Term *frame);

static inline void pattern_bind(Lisp *lisp, const Pattern *pattern, Term *frame, Term value)
{
    frame[pattern->slot] = value;
    if (pattern->kind != PATTERN_NAME)
        pattern_destructure(lisp, pattern, frame);
}

/* Runs a loop's or a function's body again each time that it jumps. */
static inline Term node_repeat(Lisp *lisp, const Node *body, Term *frame)
{
    Term result = node_run(lisp, body, frame);
    while (result.type == TERM_JUMP)
        result = node_run(lisp, body, frame);
    return result;
}
