/* Operations on a tenant's sets. */
#include "worker/ptc/builtins/library.h"

static Term expect_set(Lisp *lisp, Term term)
{
    return term.type == TERM_NIL ? term_of(TERM_SET) : expect_type(lisp, term, IS_SET, "a set");
}

static Term set(Lisp *lisp, Args args)
{
    return args.at[0].type == TERM_SET ? args.at[0] : items_collect(lisp, TERM_SET, arg_items(lisp, args, 0));
}

static Term hash_set(Lisp *lisp, Args args)
{
    return tree_of(lisp, TERM_SET, args.at, args.count);
}

/* The members of `a` for which being in `b` is `wanted`. */
static Term members_where(Lisp *lisp, Term a, Term b, bool wanted)
{
    Term kept = term_of(TERM_SET);
    TreeWalk walk;
    tree_walk(&walk, a);
    lisp_work(lisp, a.len);
    for (const Pair *pair; (pair = tree_next(&walk));)
        if ((tree_find(lisp, b, pair->key) != NULL) == wanted)
            tree_add(lisp, &kept, pair->key, term_nil());
    return kept;
}

enum { UNION, INTERSECTION, DIFFERENCE };

/* The work goes by the smaller set. `*a` and `*b` are held. */
static void combine_two(Lisp *lisp, int operation, Term *a, Term *b)
{
    if (operation != DIFFERENCE && a->len < b->len) {
        Term smaller = *a;
        *a = *b;
        *b = smaller;
    }
    if (operation == INTERSECTION || a->len < b->len) {
        *a = operation == INTERSECTION ? members_where(lisp, *b, *a, true)
                                       : members_where(lisp, *a, *b, false);
        return;
    }
    TreeWalk walk;
    tree_walk(&walk, *b);
    for (const Pair *pair; (pair = tree_next(&walk));) {
        (operation == UNION ? items_add : tree_remove)(lisp, a, pair->key);
        lisp_work(lisp, 1);
        lisp_tidy(lisp);
    }
}

static Term combine(Lisp *lisp, Args args)
{
    for (size_t i = 0; i < args.count; i++) {
        args.at[i] = expect_set(lisp, args.at[i]);
        if (i)
            combine_two(lisp, args.variant, args.at, args.at + i);
    }
    return args.count ? args.at[0] : term_of(TERM_SET);
}

/* The variant is the argument that should be the smaller. */
static Term is_within(Lisp *lisp, Args args)
{
    return term_bool(members_where(lisp, expect_set(lisp, args.at[args.variant]),
                                   expect_set(lisp, args.at[!args.variant]), false)
                         .len == 0);
}

const Builtin set_builtins[] = {
    {{"set", 1, 1, "coll", "A set of the items."}, set, 0},
    {{"hash-set", 0, MANY, "x...", "A set of the arguments."}, hash_set, 0},
    {{"sorted-set", 0, MANY, "x...", "A set of the arguments; vec lists any set in order."}, hash_set, 0},
    {{"union", 0, MANY, "set...", "The members of any."}, combine, UNION},
    {{"intersection", 1, MANY, "set...", "The members of all."}, combine, INTERSECTION},
    {{"difference", 1, MANY, "set others...", "The members that no other has."}, combine, DIFFERENCE},
    {{"subset?", 2, 2, "a b", "Whether b has every member of a."}, is_within, 0},
    {{"superset?", 2, 2, "a b", "Whether a has every member of b."}, is_within, 1},
    {.run = NULL},
};
