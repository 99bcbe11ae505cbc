/* Walking nested data. A tenant's may be nested or shared without limit, so each visit costs a step. */
#include "worker/ptc/builtins/library.h"

typedef Term Visit(Lisp *lisp, Args args, Term value);

/* The same kind of collection, with each item visited. Anything else is left as it is. */
static Term rebuild(Lisp *lisp, Args args, Term value, Visit *visit)
{
    lisp_descend(lisp);
    if (!term_is(value, IS_COLLECTION))
        return value;
    Term *items = lisp_hold(lisp, items_of(lisp, value));
    Term *results = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (size_t i = 0; i < items->len; i++)
        vector_add(lisp, results, visit(lisp, args, vector_at(*items, i)));
    lisp_release(lisp, items);
    return items_collect(lisp, value.type, *results);
}

static Term visit_once(Lisp *lisp, Args args, Term value)
{
    return lisp_call(lisp, args.at[0], value);
}

static Term visit_before(Lisp *lisp, Args args, Term value)
{
    return rebuild(lisp, args, visit_once(lisp, args, value), visit_before);
}

static Term visit_after(Lisp *lisp, Args args, Term value)
{
    return visit_once(lisp, args, rebuild(lisp, args, value, visit_after));
}

static Term walk(Lisp *lisp, Args args)
{
    expect_function(lisp, args.at[0]);
    return lisp_call(lisp, expect_function(lisp, args.at[1]), rebuild(lisp, args, args.at[2], visit_once));
}

static Term deep_walk(Lisp *lisp, Args args)
{
    expect_function(lisp, args.at[0]);
    return (args.variant ? visit_after : visit_before)(lisp, args, args.at[1]);
}

/* The variant is the type that names take as keys. */
static Term visit_keys(Lisp *lisp, Args args, Term value)
{
    Term rebuilt = rebuild(lisp, args, value, visit_keys);
    if (rebuilt.type != TERM_MAP)
        return rebuilt;
    Term map = tree_with_room(lisp, TERM_MAP, rebuilt.len);
    TreeWalk entries;
    tree_walk(&entries, rebuilt);
    for (const Pair *pair; (pair = tree_next(&entries));)
        tree_add(lisp, &map,
                 term_is(pair->key, IS_NAME) ? term_as((TermType)args.variant, pair->key) : pair->key,
                 pair->value);
    return map;
}

static Term retype_keys(Lisp *lisp, Args args)
{
    return visit_keys(lisp, args, args.at[0]);
}

static void add_subtree(Lisp *lisp, Args args, Term *nodes, Term node)
{
    lisp_descend(lisp);
    vector_add(lisp, nodes, node);
    if (!term_truthy(lisp_call(lisp, args.at[0], node)))
        return;
    Term *children = lisp_hold(lisp, items_of(lisp, lisp_call(lisp, args.at[1], node)));
    for (size_t i = 0; i < children->len; i++)
        add_subtree(lisp, args, nodes, vector_at(*children, i));
    lisp_release(lisp, children);
}

static Term tree_seq(Lisp *lisp, Args args)
{
    Term *nodes = lisp_hold(lisp, term_of(TERM_VECTOR));
    add_subtree(lisp, args, nodes, args.at[2]);
    return *nodes;
}

const Builtin walk_builtins[] = {
    {{"walk", 3, 3, "inner outer x", "outer of x, once inner has replaced each of its items."}, walk, 0},
    {{"prewalk", 2, 2, "f x", "Replaces each part with f of it, from the outside in."}, deep_walk, false},
    {{"postwalk", 2, 2, "f x", "Replaces each part with f of it, from the inside out."}, deep_walk, true},
    {{"keywordize-keys", 1, 1, "x", "With keywords for string keys, at every depth."},
     retype_keys,
     TERM_KEYWORD},
    {{"stringify-keys", 1, 1, "x", "With strings for keyword keys, at every depth."},
     retype_keys,
     TERM_STRING},
    {{"tree-seq", 3, 3, "branch? children root", "Every node, depth first."}, tree_seq, 0},
    {.run = NULL},
};
