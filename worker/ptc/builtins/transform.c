/* Mapping and filtering. A tenant's function may collect garbage, so results are held while they grow. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/order.h"

enum { INDEXED = 1, DROPS_NIL = 2, SPLICES = 4 };

static Term call_on_items(Lisp *lisp, Args args, size_t index)
{
    Term *base = lisp_hold(lisp, args.at[0]);
    if (args.variant & INDEXED)
        lisp_hold(lisp, term_int((int64_t)index));
    for (size_t i = 1; i < args.count; i++)
        lisp_hold(lisp, vector_at(args.at[i], index));
    lisp_work(lisp, args.count / 4);
    return lisp_invoke(lisp, base);
}

/* A field that holds one value in place of a list counts as a list of it. */
static void splice(Lisp *lisp, Term *results, Term function, Term result)
{
    if (function.type == TERM_KEYWORD && !term_is(result, IS_COLLECTION | IS_NIL))
        vector_add(lisp, results, result);
    else
        vector_add_all(lisp, results, items_of(lisp, result));
}

Term builtin_map(Lisp *lisp, Args args)
{
    expect_function(lisp, args.at[0]);
    size_t count = args_in_step(lisp, args, 1);
    Term *results = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (size_t i = 0; i < count; i++) {
        Term result = call_on_items(lisp, args, i);
        if (args.variant & SPLICES)
            splice(lisp, results, args.at[0], result);
        else if (result.type != TERM_NIL || !(args.variant & DROPS_NIL))
            vector_add(lisp, results, result);
    }
    return *results;
}

static Term run_for_effect(Lisp *lisp, Args args)
{
    builtin_map(lisp, args);
    return term_nil();
}

/* The variant is the verdict that keeps an item. */
static Term filter(Lisp *lisp, Args args)
{
    Term test = expect_function(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    Term *kept = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (size_t i = 0; i < items.len; i++)
        if (term_truthy(lisp_call(lisp, test, vector_at(items, i))) == args.variant)
            vector_add(lisp, kept, vector_at(items, i));
    return *kept;
}

static Term distinct(Lisp *lisp, Args args)
{
    bool has_key = args.count == 2;
    Term key = has_key ? expect_key(lisp, args.at[0]) : term_nil();
    Term items = arg_ordered(lisp, args, has_key, has_key ? IS_SEQUENCE : IS_ORDERED | IS_SET);
    Term *kept = lisp_hold(lisp, term_of(TERM_VECTOR));
    Term *seen = lisp_hold(lisp, term_of(TERM_SET));
    for (size_t i = 0; i < items.len; i++) {
        Term item = vector_at(items, i);
        tree_add(lisp, seen, has_key ? key_of(lisp, key, item) : item, term_nil());
        if (seen->len > kept->len)
            vector_add(lisp, kept, item);
    }
    return *kept;
}

static Term dedupe(Lisp *lisp, Args args)
{
    Term items = arg_items(lisp, args, 0);
    Term kept = term_of(TERM_VECTOR);
    lisp_work(lisp, items.len);
    for (size_t i = 0; i < items.len; i++)
        if (i == 0 || order_keys(lisp, vector_at(items, i - 1), vector_at(items, i)))
            vector_add(lisp, &kept, vector_at(items, i));
    return kept;
}

static Term reverse(Lisp *lisp, Args args)
{
    Term items = arg_ordered(lisp, args, 0, IS_ORDERED | IS_SET);
    Term reversed = term_of(TERM_VECTOR);
    for (size_t i = items.len; i-- > 0;)
        vector_add(lisp, &reversed, vector_at(items, i));
    return reversed;
}

const Builtin transform_builtins[] = {
    {{"map", 2, MANY, "f coll...", "f of each item, or of the items in each position."}, builtin_map, 0},
    {{"mapv", 2, MANY, "f coll...", "As map."}, builtin_map, 0},
    {{"mapcat", 2, MANY, "f coll...", "The results of map, concatenated."}, builtin_map, SPLICES},
    {{"map-indexed", 2, 2, "f coll", "(f index item) for each item."}, builtin_map, INDEXED},
    {{"keep", 2, 2, "f coll", "The results of f that are not nil."}, builtin_map, DROPS_NIL},
    {{"keep-indexed", 2, 2, "f coll", "The results of (f index item) that are not nil."},
     builtin_map,
     INDEXED | DROPS_NIL},
    {{"run!", 2, 2, "f coll", "Calls f on each item, and gives nil."}, run_for_effect, DROPS_NIL},
    {{"filter", 2, 2, "pred coll", "The items that pass."}, filter, true},
    {{"filterv", 2, 2, "pred coll", "As filter."}, filter, true},
    {{"remove", 2, 2, "pred coll", "The items that fail."}, filter, false},
    {{"distinct", 1, 1, "coll", "The first of each value."}, distinct, 0},
    {{"distinct-by", 2, 2, "key coll", "The first item with each key."}, distinct, 0},
    {{"dedupe", 1, 1, "coll", "Without repeats that are next to each other."}, dedupe, 0},
    {{"reverse", 1, 1, "coll", "The items, last first."}, reverse, 0},
    {.run = NULL},
};
