/* `describe`: the shape of a tenant's value, small enough for a model to read whatever the value's size. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/chars.h"

enum { LEVELS = 3, SCANNED_MAX = 1000, KEYS_MAX = 100 };

static Term type_of(Lisp *lisp, Term value)
{
    const char *number = value.type == TERM_FLOAT ? "float" : "integer";
    return term_keyword(lisp, term_is(value, IS_NUMBER) ? number : term_type_name(value));
}

static void add_inner(Lisp *lisp, Term *summary, Term values, int levels);

/* How often each type occurs among the values, and what is inside them. */
static Term summarise(Lisp *lisp, Term values, int levels)
{
    Term types = term_of(TERM_MAP);
    Term summary = term_of(TERM_MAP);
    for (size_t i = 0; i < values.len; i++) {
        Term *count = tree_slot(lisp, &types, type_of(lisp, vector_at(values, i)));
        *count = term_int(or_else(*count, term_int(0)).integer + 1);
    }
    record_put(lisp, &summary, "types", types);
    if (levels)
        add_inner(lisp, &summary, values, levels - 1);
    return summary;
}

/* Adds each of the map's values to its key's vector. */
static void add_to_columns(Lisp *lisp, Term *columns, Term map)
{
    TreeWalk walk;
    tree_walk(&walk, map);
    for (size_t i = 0; i < min_size(map.len, KEYS_MAX); i++) {
        const Pair *pair = tree_next(&walk);
        if (columns->len == KEYS_MAX && !tree_find(lisp, *columns, pair->key))
            continue;
        Term *column = tree_slot(lisp, columns, pair->key);
        *column = or_else(*column, term_of(TERM_VECTOR));
        vector_add(lisp, column, pair->value);
    }
}

static void add_inner(Lisp *lisp, Term *summary, Term values, int levels)
{
    Term columns = term_of(TERM_MAP);
    Term keys = term_of(TERM_MAP);
    Term items = term_of(TERM_VECTOR);
    for (size_t i = 0; i < values.len; i++) {
        Term value = vector_at(values, i);
        if (value.type == TERM_MAP)
            add_to_columns(lisp, &columns, value);
        else if (term_is(value, IS_COLLECTION) && items.len < SCANNED_MAX)
            vector_add_all(lisp, &items, items_first(lisp, value, SCANNED_MAX - items.len));
    }
    TreeWalk walk;
    tree_walk(&walk, columns);
    for (const Pair *column; (column = tree_next(&walk));)
        tree_add(lisp, &keys, column->key, summarise(lisp, column->value, levels));
    if (keys.len)
        record_put(lisp, summary, "keys", keys);
    if (items.len)
        record_put(lisp, summary, "items", summarise(lisp, items, levels));
}

static Term describe(Lisp *lisp, Args args)
{
    Term value = args.at[0];
    Term summary = term_of(TERM_MAP);
    record_put(lisp, &summary, "type", type_of(lisp, value));
    if (term_is(value, IS_COLLECTION | IS_STRING))
        record_put(lisp, &summary, "count",
                   term_int((int64_t)(value.type == TERM_STRING ? chars_count(lisp, value) : value.len)));
    add_inner(lisp, &summary, vector_of(lisp, &value, 1), LEVELS - 1);
    return summary;
}

const Builtin describe_builtins[] = {
    {{"describe", 1, 1, "x", "The type, count, keys and item types, three levels down and over 1,000 items."},
     describe,
     0},
    {.run = NULL},
};
