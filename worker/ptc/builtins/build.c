/* Making sequences. A tenant chooses their lengths, so each item costs a step and comes out of the budget. */
#include "worker/ptc/builtins/endless.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/arithmetic.h"

static Term vector(Lisp *lisp, Args args)
{
    return vector_of(lisp, args.at, args.count);
}

static Term vec(Lisp *lisp, Args args)
{
    return arg_items(lisp, args, 0);
}

static Term seq(Lisp *lisp, Args args)
{
    return nil_if_empty(arg_items(lisp, args, 0));
}

/* Refuses at once what could never fit. */
static void check_room(Lisp *lisp, double count)
{
    if (count * sizeof(Term) > (double)lisp->budget->limit_bytes)
        budget_exhaust(lisp->budget, BUDGET_NO_MEMORY);
}

static Term range(Lisp *lisp, Args args)
{
    if (args.count == 0)
        return endless_new(lisp, ENDLESS_COUNT, term_nil(), term_nil());
    Term next = args.count > 1 ? args.at[0] : term_int(0);
    Term end = args.at[args.count > 1];
    Term step = args.count > 2 ? args.at[2] : term_int(1);
    Term items = term_of(TERM_VECTOR);
    int direction = arithmetic_order(lisp, step, term_int(0));
    if (arithmetic_order(lisp, end, next) != 0 && direction == 0)
        return endless_new(lisp, ENDLESS_CYCLE, vector_of(lisp, &next, 1), term_nil());
    if (direction == 0 || direction == UNORDERED)
        return items;
    check_room(lisp, arithmetic_float(lisp, arithmetic_combine(lisp, OPERATION_SUBTRACT, end, next)) /
                         arithmetic_float(lisp, step));
    for (; arithmetic_order(lisp, end, next) == direction;
         next = arithmetic_combine(lisp, OPERATION_ADD, next, step))
        vector_add(lisp, &items, next);
    return items;
}

static Term repeat(Lisp *lisp, Args args)
{
    Term given = args.at[args.count - 1];
    Term source = args.variant == ENDLESS_CALL ? expect_function(lisp, given) : vector_of(lisp, &given, 1);
    Term endless = endless_new(lisp, (EndlessKind)args.variant, source, term_nil());
    if (args.count == 1)
        return endless;
    check_room(lisp, (double)expect_count(lisp, args.at[0]));
    return endless_take(lisp, endless, expect_count(lisp, args.at[0]), term_nil());
}

static Term cycle(Lisp *lisp, Args args)
{
    Term items = arg_items(lisp, args, 0);
    return items.len ? endless_new(lisp, ENDLESS_CYCLE, items, term_nil()) : items;
}

static Term iterate(Lisp *lisp, Args args)
{
    return endless_new(lisp, ENDLESS_ITERATE, expect_function(lisp, args.at[0]), args.at[1]);
}

static Term cons(Lisp *lisp, Args args)
{
    Term items = arg_items(lisp, args, 1);
    vector_add_first(lisp, &items, args.at[0]);
    return items;
}

static Term conj_items(Lisp *lisp, Args args)
{
    if (args.count == 0)
        return term_of(TERM_VECTOR);
    if (args.at[0].type == TERM_NIL && args.count > 1)
        args.at[0] = term_of(TERM_VECTOR);
    for (size_t i = 1; i < args.count; i++)
        items_add(lisp, args.at, args.at[i]);
    return args.at[0];
}

/* The shorter side is the one that is copied. */
static Term join_vectors(Lisp *lisp, Term left, Term right)
{
    if (left.len >= right.len / 4) {
        vector_add_all(lisp, &left, right);
        return left;
    }
    for (size_t i = left.len; i-- > 0;)
        vector_add_first(lisp, &right, vector_at(left, i));
    return right;
}

static Term concat(Lisp *lisp, Args args)
{
    Term all = term_of(TERM_VECTOR);
    for (size_t i = 0; i < args.count; i++)
        all = join_vectors(lisp, all, arg_items(lisp, args, i));
    return all;
}

static Term into(Lisp *lisp, Args args)
{
    Term *target = args.at;
    if (term_is(expect_type(lisp, *target, IS_COLLECTION | IS_NIL, "a vector, map or set"), IS_ORDERED))
        return concat(lisp, args);
    Term items = arg_items(lisp, args, 1);
    if (target->len == 0)
        return items_collect(lisp, target->type, items);
    for (size_t i = 0; i < items.len; i++)
        items_add(lisp, target, vector_at(items, i));
    return *target;
}

static Term empty(Lisp *lisp, Args args)
{
    (void)lisp;
    return term_is(args.at[0], IS_SEQUENCE) ? term_of(args.at[0].type) : term_nil();
}

static Term not_empty(Lisp *lisp, Args args)
{
    return nil_if_empty(expect_type(lisp, args.at[0], IS_SEQUENCE, "a collection"));
}

/* The variant is the type of the result. */
static Term zip(Lisp *lisp, Args args)
{
    size_t count = args_in_step(lisp, args, 0);
    Term all = args.variant == TERM_MAP ? tree_with_room(lisp, TERM_MAP, count) : term_of(TERM_VECTOR);
    for (size_t i = 0; i < count; i++) {
        Pair pair = {vector_at(args.at[0], i), vector_at(args.at[1], i)};
        if (all.type == TERM_MAP)
            tree_add(lisp, &all, pair.key, pair.value);
        else
            vector_add(lisp, &all, vector_pair(lisp, pair.key, pair.value));
    }
    return all;
}

static Term interleave(Lisp *lisp, Args args)
{
    for (size_t i = 0; i < args.count; i++)
        if (args.at[i].type != TERM_ENDLESS)
            arg_ordered(lisp, args, i, IS_ORDERED);
    size_t count = args_in_step(lisp, args, 0);
    Term all = term_of(TERM_VECTOR);
    for (size_t i = 0; i < count * args.count; i++)
        vector_add(lisp, &all, vector_at(args.at[i % args.count], i / args.count));
    return all;
}

static Term interpose(Lisp *lisp, Args args)
{
    Term items = arg_ordered(lisp, args, 1, IS_ORDERED);
    Term all = term_of(TERM_VECTOR);
    for (size_t i = 1; i < 2 * (size_t)items.len; i++)
        vector_add(lisp, &all, i % 2 ? vector_at(items, i / 2) : args.at[0]);
    return all;
}

static void add_flattened(Lisp *lisp, Term *all, Term items)
{
    for (size_t i = 0; i < items.len; i++) {
        Term item = vector_at(items, i);
        lisp_descend(lisp);
        (item.type == TERM_VECTOR ? add_flattened : vector_add)(lisp, all, item);
    }
}

static Term flatten(Lisp *lisp, Args args)
{
    Term all = term_of(TERM_VECTOR);
    if (args.at[0].type == TERM_VECTOR)
        add_flattened(lisp, &all, args.at[0]);
    return all;
}

/* Adds each way to extend `chosen` by `wanted` more items, from `first` on. */
static void add_combinations(Lisp *lisp, Term *all, Term items, size_t first, size_t wanted, Term chosen)
{
    lisp_descend(lisp);
    if (wanted == 0)
        vector_add(lisp, all, chosen);
    for (size_t i = first; wanted && wanted <= items.len - i; i++) {
        Term longer = chosen;
        vector_add(lisp, &longer, vector_at(items, i));
        add_combinations(lisp, all, items, i + 1, wanted - 1, longer);
    }
}

static Term combinations(Lisp *lisp, Args args)
{
    Term all = term_of(TERM_VECTOR);
    add_combinations(lisp, &all, arg_items(lisp, args, 0), 0, (size_t)expect_index(lisp, args.at[1]), all);
    return all;
}

const Builtin build_builtins[] = {
    {{"vector", 0, MANY, "x...", "A vector of the arguments."}, vector, 0},
    {{"list", 0, MANY, "x...", "A vector of the arguments."}, vector, 0},
    {{"vec", 1, 1, "coll", "A vector of the items."}, vec, 0},
    {{"doall", 1, 1, "coll", "A vector of the items, which are never lazy."}, vec, 0},
    {{"seq", 1, 1, "coll", "A vector of the items, or nil if there are none."}, seq, 0},
    {{"range", 0, 3, "|end|start end step?",
      "The numbers from start, or 0, up to but without end; or endless."},
     range,
     0},
    {{"repeat", 1, 2, "n? x", "x, n times or for take to bound."}, repeat, ENDLESS_CYCLE},
    {{"repeatedly", 1, 2, "n? f", "The results of calling f, n times or for take to bound."},
     repeat,
     ENDLESS_CALL},
    {{"cycle", 1, 1, "coll", "The items again and again, for take to bound."}, cycle, 0},
    {{"iterate", 2, 2, "f x", "x, (f x), (f (f x)) and so on, for take or take-while to bound."}, iterate, 0},
    {{"cons", 2, 2, "x coll", "x, then the items."}, cons, 0},
    {{"conj", 0, MANY, "coll x...", "Adds to a set or map, or at the end of a vector."}, conj_items, 0},
    {{"concat", 0, MANY, "coll...", "The items of each in turn."}, concat, 0},
    {{"into", 2, 2, "to from", "Adds every item of from."}, into, 0},
    {{"empty", 1, 1, "coll", "An empty one of the same type."}, empty, 0},
    {{"not-empty", 1, 1, "coll", "The collection, or nil if it is empty."}, not_empty, 0},
    {{"zip", 2, 2, "xs ys", "Pairs of items, as far as the shorter goes."}, zip, TERM_VECTOR},
    {{"zipmap", 2, 2, "keys values", "A map of each key to the value in its position."}, zip, TERM_MAP},
    {{"interleave", 0, MANY, "coll...", "The first item of each, then the second, and so on."},
     interleave,
     0},
    {{"interpose", 2, 2, "separator coll", "The items with the separator between them."}, interpose, 0},
    {{"flatten", 1, 1, "coll", "The items of nested vectors."}, flatten, 0},
    {{"combinations", 2, 2, "coll n", "Every choice of n items, in order."}, combinations, 0},
    {.run = NULL},
};
