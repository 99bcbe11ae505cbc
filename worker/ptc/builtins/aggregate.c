/* Reducing a tenant's items to one value. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/order.h"

static Term reduced(Lisp *lisp, Args args)
{
    Term wrapped = term_holding(lisp, TERM_REDUCED, args.at, 1);
    wrapped.len = ++lisp->functions_made;
    return wrapped;
}

static Term unreduced(Term value)
{
    return value.type == TERM_REDUCED ? value.block->items[0] : value;
}

/* The variant says whether each step's value is kept. */
static Term reduce(Lisp *lisp, Args args)
{
    Term function = expect_function(lisp, args.at[0]);
    Term items = arg_items(lisp, args, args.count - 1);
    size_t next = args.count == 2;
    Term value = next ? vector_get(items, 0) : args.at[1];
    if (next > items.len && function_takes_nothing(function))
        value = lisp_apply(lisp, function, NULL, 0);
    Term *steps = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (;; next++) {
        if (args.variant)
            vector_add(lisp, steps, unreduced(value));
        if (next >= items.len || value.type == TERM_REDUCED)
            return args.variant ? *steps : unreduced(value);
        value = lisp_call2(lisp, function, value, vector_at(items, next));
    }
}

static Term reduce_kv(Lisp *lisp, Args args)
{
    Term function = expect_function(lisp, args.at[0]);
    Term source = expect_type(lisp, args.at[2], IS_MAP | IS_VECTOR | IS_NIL, "a map or a vector");
    Term value = args.at[1];
    TreeWalk walk;
    tree_walk(&walk, source.type == TERM_MAP ? source : term_nil());
    for (uint32_t i = 0; i < source.len && value.type != TERM_REDUCED; i++) {
        Pair entry = source.type == TERM_MAP ? *tree_next(&walk) : (Pair){term_int(i), vector_at(source, i)};
        value = lisp_apply(lisp, function, (Term[]){value, entry.key, entry.value}, 3);
    }
    return unreduced(value);
}

/* With a key, items for which it is nil are skipped. The variant asks for the mean. */
static Term total(Lisp *lisp, Args args)
{
    bool has_key = args.count == 2;
    Term key = has_key ? expect_key(lisp, args.at[0]) : term_nil();
    Term items = arg_items(lisp, args, has_key);
    Term *sum = lisp_hold(lisp, term_int(0));
    int64_t count = 0;
    lisp_work(lisp, items.len);
    for (size_t i = 0; i < items.len; i++) {
        Term value = has_key ? key_of(lisp, key, vector_at(items, i)) : vector_at(items, i);
        if (has_key && value.type == TERM_NIL)
            continue;
        *sum = arithmetic_combine(lisp, OPERATION_ADD, *sum, value);
        count++;
        lisp_tidy(lisp);
    }
    return !args.variant ? *sum
           : count       ? arithmetic_combine(lisp, OPERATION_DIVIDE, *sum, term_int(count))
                         : term_nil();
}

/* The variant is the order that wins. The first of equals is kept. */
static Term best_by(Lisp *lisp, Args args)
{
    Term key = expect_key(lisp, args.at[0]);
    Term items = args.count == 2 ? arg_items(lisp, args, 1)
                                 : *lisp_hold(lisp, vector_of(lisp, args.at + 1, args.count - 1));
    Term *best_value = lisp_hold(lisp, term_nil());
    Term best = term_nil();
    for (size_t i = 0; i < items.len; i++) {
        Term value = key_of(lisp, key, vector_at(items, i));
        if (value.type != TERM_NIL &&
            (best_value->type == TERM_NIL || order_naturally(lisp, value, *best_value) == args.variant)) {
            *best_value = value;
            best = vector_at(items, i);
        }
    }
    return best;
}

/* As in Clojure, the last of equals is kept. */
static Term best_key(Lisp *lisp, Args args)
{
    Term function = expect_function(lisp, args.at[0]);
    Term best = args.at[1];
    Term *best_value = lisp_hold(lisp, args.count > 2 ? lisp_call(lisp, function, best) : term_nil());
    for (size_t i = 2; i < args.count; i++) {
        Term value = lisp_call(lisp, function, args.at[i]);
        int order = arithmetic_order(lisp, value, *best_value);
        if (order == 0 || order == args.variant) {
            *best_value = value;
            best = args.at[i];
        }
    }
    return best;
}

enum { SEEKS_TRUTHY = 1, TRUE_IF_FOUND = 2, GIVES_VERDICT = 4 };

static Term seek(Lisp *lisp, Args args)
{
    Term test = expect_function(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    for (size_t i = 0; i < items.len; i++) {
        Term verdict = lisp_call(lisp, test, vector_at(items, i));
        if (term_truthy(verdict) == (args.variant & SEEKS_TRUTHY))
            return args.variant & GIVES_VERDICT ? verdict : term_bool(args.variant & TRUE_IF_FOUND);
    }
    return args.variant & GIVES_VERDICT ? term_nil() : term_bool(!(args.variant & TRUE_IF_FOUND));
}

const Builtin aggregate_builtins[] = {
    {{"reduce", 2, 3, "f init? coll", "Folds the items with (f so-far item)."}, reduce, false},
    {{"reductions", 2, 3, "f init? coll", "Each value that reduce goes through."}, reduce, true},
    {{"reduce-kv", 3, 3, "f init map", "Folds the entries with (f so-far key value)."}, reduce_kv, 0},
    {{"reduced", 1, 1, "x", "Ends a reduce with x."}, reduced, 0},
    {{"sum", 1, 1, "coll", "The sum of the numbers."}, total, false},
    {{"avg", 1, 1, "coll", "The mean of the numbers, or nil if there are none."}, total, true},
    {{"sum-by", 2, 2, "key coll", "The sum of a key or function, skipping nil."}, total, false},
    {{"avg-by", 2, 2, "key coll", "The mean of a key or function, skipping nil."}, total, true},
    {{"min-by", 2, MANY, "key coll|key x y...", "The item with the least key, skipping nil."}, best_by, -1},
    {{"max-by", 2, MANY, "key coll|key x y...", "The item with the greatest key, skipping nil."}, best_by, 1},
    {{"min-key", 2, MANY, "f x...", "The argument for which f is least. min-by takes a collection."},
     best_key,
     -1},
    {{"max-key", 2, MANY, "f x...", "The argument for which f is greatest. max-by takes a collection."},
     best_key,
     1},
    {{"some", 2, 2, "pred coll", "The first truthy result of pred, or nil."},
     seek,
     SEEKS_TRUTHY | GIVES_VERDICT},
    {{"every?", 2, 2, "pred coll", "Whether all items pass."}, seek, 0},
    {{"not-any?", 2, 2, "pred coll", "Whether no item passes."}, seek, SEEKS_TRUTHY},
    {{"not-every?", 2, 2, "pred coll", "Whether some item fails."}, seek, TRUE_IF_FOUND},
    {.run = NULL},
};
