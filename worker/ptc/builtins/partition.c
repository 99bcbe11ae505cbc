/* Dividing a tenant's items into groups. */
#include "worker/ptc/builtins/endless.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/order.h"

static size_t expect_positive(Lisp *lisp, Term term)
{
    size_t count = expect_count(lisp, term);
    if (count == 0)
        lisp_expected(lisp, "a number above zero", term);
    return count;
}

/* The variant says whether short groups are kept. */
static Term partition(Lisp *lisp, Args args)
{
    size_t size = expect_positive(lisp, args.at[0]);
    size_t stride = args.count > 2 ? expect_positive(lisp, args.at[1]) : size;
    Term items = arg_items(lisp, args, args.count - 1);
    Term padding = term_nil();
    if (args.count == 4)
        padding = args.at[2].type == TERM_ENDLESS ? endless_take(lisp, args.at[2], size, term_nil())
                                                  : arg_items(lisp, args, 2);
    Term groups = term_of(TERM_VECTOR);
    for (size_t start = 0; start < items.len; start += stride) {
        Term group = vector_slice(lisp, items, start, start + size);
        bool is_last = group.len < size && !args.variant;
        if (is_last && padding.type == TERM_NIL)
            break;
        vector_add_all(lisp, &group, vector_slice(lisp, padding, 0, size - group.len));
        vector_add(lisp, &groups, group);
        if (is_last)
            break;
    }
    return groups;
}

static Term partition_by(Lisp *lisp, Args args)
{
    Term key = expect_key(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    Term *groups = lisp_hold(lisp, term_of(TERM_VECTOR));
    Term *previous = lisp_hold(lisp, term_nil());
    size_t start = 0;
    for (size_t i = 0; i < items.len; i++) {
        Term value = key_of(lisp, key, vector_at(items, i));
        if (i && !order_equal(lisp, value, *previous)) {
            vector_add(lisp, groups, vector_slice(lisp, items, start, i));
            start = i;
        }
        *previous = value;
    }
    if (items.len)
        vector_add(lisp, groups, vector_slice(lisp, items, start, SIZE_MAX));
    return *groups;
}

static Term group_by(Lisp *lisp, Args args)
{
    Term key = expect_key(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    Term *groups = lisp_hold(lisp, term_of(TERM_MAP));
    for (size_t i = 0; i < items.len; i++) {
        Term item = vector_at(items, i);
        Term *group = tree_slot(lisp, groups, key_of(lisp, key, item));
        *group = or_else(*group, term_of(TERM_VECTOR));
        vector_add(lisp, group, item);
    }
    return *groups;
}

static Term frequencies(Lisp *lisp, Args args)
{
    Term items = arg_items(lisp, args, 0);
    Term counts = term_of(TERM_MAP);
    for (size_t i = 0; i < items.len; i++) {
        Term *count = tree_slot(lisp, &counts, vector_at(items, i));
        *count = term_int(or_else(*count, term_int(0)).integer + 1);
    }
    return counts;
}

const Builtin partition_builtins[] = {
    {{"partition", 2, 4, "n coll|n step pad? coll",
      "Groups of n items. A short one is padded, or else dropped."},
     partition,
     false},
    {{"partition-all", 2, 3, "n step? coll", "Groups of n items, with the short ones."}, partition, true},
    {{"partition-by", 2, 2, "f coll", "Runs of items for which f gives the same."}, partition_by, 0},
    {{"group-by", 2, 2, "key coll", "A map from each key to a vector of its items."}, group_by, 0},
    {{"frequencies", 1, 1, "coll", "A map from each value to how often it occurs."}, frequencies, 0},
    {.run = NULL},
};
