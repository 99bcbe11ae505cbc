/* Items and runs of items, by position. Runs in the worker; a tenant's indexes are clamped, never trusted. */
#include "worker/ptc/builtins/endless.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/chars.h"

static Term count(Lisp *lisp, Args args)
{
    Term given = expect_type(lisp, args.at[0], IS_SEQUENCE, "a collection or a string");
    return term_int((int64_t)(given.type == TERM_STRING ? chars_count(lisp, given) : given.len));
}

/* Of the first argument. Vacant beyond the end, where a negative index also lies. */
static Term item_at(Lisp *lisp, Args args, size_t index)
{
    if (args.at[0].type == TERM_ENDLESS)
        args.at[0] = endless_take(lisp, args.at[0], index > INT64_MAX ? 0 : index + 1, term_nil());
    if (args.at[0].type != TERM_STRING)
        arg_ordered(lisp, args, 0, IS_ORDERED);
    return index > INT32_MAX ? term_of(TERM_VACANT) : lookup_key(lisp, args.at[0], term_int((int64_t)index));
}

static Term fixed_item(Lisp *lisp, Args args)
{
    return or_else(item_at(lisp, args, (size_t)args.variant), term_nil());
}

static Term nth(Lisp *lisp, Args args)
{
    return or_else(item_at(lisp, args, (size_t)expect_index(lisp, args.at[1])), arg_or_nil(args, 2));
}

static Term last(Lisp *lisp, Args args)
{
    return or_else(item_at(lisp, args, (size_t)count(lisp, args).integer - 1), term_nil());
}

enum { EMPTY_IS_NIL = 1 };

static Term after(Lisp *lisp, Args args, size_t dropped)
{
    Term items = vector_slice(lisp, arg_ordered(lisp, args, 0, IS_ORDERED | IS_SET), dropped, SIZE_MAX);
    return args.variant & EMPTY_IS_NIL ? nil_if_empty(items) : items;
}

static Term rest(Lisp *lisp, Args args)
{
    return after(lisp, args, 1);
}

static Term nnext(Lisp *lisp, Args args)
{
    return after(lisp, args, 2);
}

static Term nthrest(Lisp *lisp, Args args)
{
    arg_items(lisp, args, 0);
    return after(lisp, args, expect_count(lisp, args.at[1]));
}

static Term of_first(Lisp *lisp, Args args)
{
    args.at[0] = or_else(item_at(lisp, args, 0), term_nil());
    return (args.variant ? rest : fixed_item)(lisp, args);
}

static Term without_last(Lisp *lisp, Term items, size_t dropped)
{
    return vector_slice(lisp, items, 0, items.len - min_size(dropped, items.len));
}

static Term butlast(Lisp *lisp, Args args)
{
    return nil_if_empty(without_last(lisp, arg_items(lisp, args, 0), 1));
}

static Term drop_last(Lisp *lisp, Args args)
{
    return without_last(lisp, arg_items(lisp, args, args.count - 1),
                        args.count == 2 ? expect_count(lisp, args.at[0]) : 1);
}

static Term take_last(Lisp *lisp, Args args)
{
    size_t wanted = expect_count(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    return items.len ? vector_slice(lisp, items, items.len - min_size(wanted, items.len), SIZE_MAX)
                     : term_nil();
}

static Term peek(Lisp *lisp, Args args)
{
    Term stack = expect_type(lisp, args.at[0], IS_VECTOR | IS_NIL, "a vector");
    return stack.len == 0 ? term_nil()
           : args.variant ? without_last(lisp, stack, 1)
                          : vector_at(stack, stack.len - 1);
}

static Term subvec(Lisp *lisp, Args args)
{
    Term items = expect_type(lisp, args.at[0], IS_VECTOR, "a vector");
    int64_t end = args.count > 2 ? expect_index(lisp, args.at[2]) : items.len;
    return vector_slice(lisp, items, (size_t)max_i64(expect_index(lisp, args.at[1]), 0),
                        (size_t)max_i64(end, 0));
}

enum { FRONT = 1, BACK = 2 };

static Term sides(Lisp *lisp, Args args, size_t cut)
{
    Term front = args.variant & FRONT ? vector_slice(lisp, args.at[1], 0, cut) : term_nil();
    Term back = args.variant & BACK ? vector_slice(lisp, args.at[1], cut, SIZE_MAX) : term_nil();
    return args.variant == FRONT ? front : args.variant == BACK ? back : vector_pair(lisp, front, back);
}

static Term cut_at(Lisp *lisp, Args args)
{
    size_t cut = expect_count(lisp, args.at[0]);
    if (args.variant == FRONT && args.at[1].type == TERM_ENDLESS)
        return endless_take(lisp, args.at[1], cut, term_nil());
    if (args.variant == FRONT && args.at[1].type == TERM_STRING)
        return items_first(lisp, args.at[1], cut);
    arg_ordered(lisp, args, 1, IS_ORDERED | IS_MAP);
    return sides(lisp, args, cut);
}

static Term cut_where(Lisp *lisp, Args args)
{
    Term test = expect_function(lisp, args.at[0]);
    if (args.variant == FRONT && args.at[1].type == TERM_ENDLESS)
        return endless_take(lisp, args.at[1], SIZE_MAX, test);
    Term items = arg_ordered(lisp, args, 1, IS_ORDERED | IS_MAP);
    size_t cut = 0;
    while (cut < items.len && term_truthy(lisp_call(lisp, test, vector_at(items, cut))))
        cut++;
    return sides(lisp, args, cut);
}

static Term take_nth(Lisp *lisp, Args args)
{
    size_t stride = expect_count(lisp, args.at[0]);
    Term items = arg_items(lisp, args, 1);
    Term taken = term_of(TERM_VECTOR);
    if (stride == 0)
        lisp_expected(lisp, "a step above zero", args.at[0]);
    for (size_t i = 0; i < items.len; i += stride)
        vector_add(lisp, &taken, vector_at(items, i));
    return taken;
}

const Builtin pick_builtins[] = {
    {{"count", 1, 1, "coll", "The number of items or characters."}, count, 0},
    {{"first", 1, 1, "coll", "The first item, or nil."}, fixed_item, 0},
    {{"second", 1, 1, "coll", "The second item, or nil."}, fixed_item, 1},
    {{"fnext", 1, 1, "coll", "The second item, or nil."}, fixed_item, 1},
    {{"last", 1, 1, "coll", "The last item, or nil."}, last, 0},
    {{"nth", 2, 3, "coll index default?", "The item at the index, else the default or nil."}, nth, 0},
    {{"rest", 1, 1, "coll", "The items after the first."}, rest, 0},
    {{"next", 1, 1, "coll", "The items after the first, or nil."}, rest, EMPTY_IS_NIL},
    {{"nnext", 1, 1, "coll", "The items after the second, or nil."}, nnext, EMPTY_IS_NIL},
    {{"nthrest", 2, 2, "coll n", "The items after the first n."}, nthrest, 0},
    {{"nthnext", 2, 2, "coll n", "The items after the first n, or nil."}, nthrest, EMPTY_IS_NIL},
    {{"ffirst", 1, 1, "coll", "The first of the first."}, of_first, 0},
    {{"nfirst", 1, 1, "coll", "The next of the first."}, of_first, EMPTY_IS_NIL},
    {{"butlast", 1, 1, "coll", "The items before the last, or nil."}, butlast, 0},
    {{"drop-last", 1, 2, "n? coll", "All but the last n items, or the last one."}, drop_last, 0},
    {{"take-last", 2, 2, "n coll", "The last n items."}, take_last, 0},
    {{"peek", 1, 1, "vector", "The last item, or nil."}, peek, false},
    {{"pop", 1, 1, "vector", "All but the last item; nil if it is empty."}, peek, true},
    {{"subvec", 2, 3, "vector start end?", "The items from start up to end, clamped."}, subvec, 0},
    {{"take", 2, 2, "n coll", "The first n items."}, cut_at, FRONT},
    {{"drop", 2, 2, "n coll", "All but the first n items."}, cut_at, BACK},
    {{"split-at", 2, 2, "n coll", "A pair of take and drop."}, cut_at, FRONT | BACK},
    {{"take-while", 2, 2, "pred coll", "The items before the first that fails."}, cut_where, FRONT},
    {{"drop-while", 2, 2, "pred coll", "The items from the first that fails."}, cut_where, BACK},
    {{"split-with", 2, 2, "pred coll", "A pair of take-while and drop-while."}, cut_where, FRONT | BACK},
    {{"take-nth", 2, 2, "n coll", "Every nth item, from the first."}, take_nth, 0},
    {.run = NULL},
};
