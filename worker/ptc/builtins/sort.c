/* Stable sorting. A tenant's comparator may be inconsistent, which gives some order and does no harm. */
#include "lib/sort.h"

#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/order.h"

static int ascending(const void *a, const void *b, Budget *budget)
{
    lisp_work(budget->owner, 1);
    return order_naturally(budget->owner, ((const Pair *)a)->key, ((const Pair *)b)->key);
}

static int descending(const void *a, const void *b, Budget *budget)
{
    return -ascending(a, b, budget);
}

/* A test such as `>` says only whether one item comes first. Asking both ways keeps ties in order. */
static int by_comparator(const void *a, const void *b, Budget *budget)
{
    Lisp *lisp = budget->owner;
    Term left = ((const Pair *)a)->key;
    Term right = ((const Pair *)b)->key;
    Term verdict = lisp_call2(lisp, lisp->comparator, left, right);
    if (term_is(verdict, IS_NUMBER))
        return arithmetic_order(lisp, verdict, term_int(0));
    if (term_truthy(
            expect_type(lisp, verdict, IS_BOOLEAN | IS_NIL, "a boolean or a number from the comparator")))
        return -1;
    return term_truthy(lisp_call2(lisp, lisp->comparator, right, left));
}

static SortOrder *order_for(Lisp *lisp, Term comparator)
{
    Str name = comparator.type == TERM_KEYWORD ? term_str(comparator) : STR("");
    if (str_is(name, "asc") || str_is(name, "desc"))
        return str_is(name, "asc") ? ascending : descending;
    expect_type(lisp, comparator, IS_FUNCTION, "a comparator, :asc or :desc");
    return by_comparator;
}

/* The caller holds both vectors. `comparator` may be NULL. */
static Term sort_items(Lisp *lisp, Term keys, Term items, const Term *comparator)
{
    SortOrder *order = comparator ? order_for(lisp, *comparator) : ascending;
    AUTO_BUF Buf pairs = {.budget = lisp->budget};
    for (size_t i = 0; i < items.len; i++)
        buf_add_bytes(&pairs, &(Pair){vector_at(keys, i), vector_at(items, i)}, sizeof(Pair));
    Term outer = lisp->comparator;
    lisp->comparator = comparator ? *comparator : term_nil();
    sort_stable(pairs.ptr, items.len, sizeof(Pair), order, lisp->budget);
    lisp->comparator = outer;
    Term sorted = term_of(TERM_VECTOR);
    for (size_t i = 0; i < items.len; i++)
        vector_add(lisp, &sorted, ((const Pair *)pairs.ptr)[i].value);
    return sorted;
}

static Term sort(Lisp *lisp, Args args)
{
    Term items = arg_ordered(lisp, args, args.count - 1, IS_ORDERED | IS_MAP);
    return sort_items(lisp, items, items, args.count == 2 ? args.at : NULL);
}

static Term sort_by(Lisp *lisp, Args args)
{
    Term key = expect_key(lisp, args.at[0]);
    Term items = arg_items(lisp, args, args.count - 1);
    Term *keys = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (size_t i = 0; i < items.len; i++)
        vector_add(lisp, keys, key_of(lisp, key, vector_at(items, i)));
    return sort_items(lisp, *keys, items, args.count == 3 ? args.at + 1 : NULL);
}

const Builtin sort_builtins[] = {
    {{"sort", 1, 2, "order? coll", "The items in order: :asc, :desc or a comparator such as >."}, sort, 0},
    {{"sort-by", 2, 3, "key order? coll",
      "The items in the order of a key, path or function. Ties keep theirs."},
     sort_by,
     0},
    {.run = NULL},
};
