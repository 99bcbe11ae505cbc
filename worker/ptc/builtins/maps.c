/* Reading and changing a tenant's maps, and vectors by index. Reads take keys flexibly; writes are exact. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/chars.h"

Term lookup_key(Lisp *lisp, Term collection, Term key)
{
    bool is_index = key.type == TERM_INT && key.integer >= 0 && key.integer < collection.len;
    lisp_work(lisp, 1);
    if (collection.type == TERM_VECTOR && is_index)
        return vector_at(collection, (size_t)key.integer);
    if (collection.type == TERM_STRING && is_index) {
        Term character = chars_at(lisp, collection, (size_t)key.integer);
        return character.len ? character : term_of(TERM_VACANT);
    }
    const Term *found = tree_read(lisp, collection, key);
    return found ? *found : term_of(TERM_VACANT);
}

Term lookup_path(Lisp *lisp, Term collection, Term path)
{
    for (size_t i = 0; i < path.len && collection.type != TERM_VACANT; i++)
        collection = lookup_key(lisp, collection, vector_at(path, i));
    return collection;
}

static Term expect_path(Lisp *lisp, Term path)
{
    return expect_type(lisp, path, IS_VECTOR | IS_NIL, "a vector of keys");
}

static Term get(Lisp *lisp, Args args)
{
    Term collection = expect_type(lisp, args.at[0], IS_SEQUENCE, "a map or a vector");
    return or_else(args.variant ? lookup_path(lisp, collection, expect_path(lisp, args.at[1]))
                                : lookup_key(lisp, collection, args.at[1]),
                   arg_or_nil(args, 2));
}

static Term expect_associative(Lisp *lisp, Term term)
{
    return term.type == TERM_NIL ? term_of(TERM_MAP)
                                 : expect_type(lisp, term, IS_MAP | IS_VECTOR, "a map or a vector");
}

static Term find(Lisp *lisp, Args args)
{
    Term value = lookup_key(lisp, expect_associative(lisp, args.at[0]), args.at[1]);
    return value.type == TERM_VACANT ? term_nil() : vector_pair(lisp, args.at[1], value);
}

static void put_exactly(Lisp *lisp, Term *map, Term key, Term value)
{
    Term before = *map;
    tree_put(lisp, map, key, value);
    if (map->len > before.len)
        near_key_note(lisp, before, key);
}

static Term with_key(Lisp *lisp, Term collection, Term key, Term value)
{
    collection = expect_associative(lisp, collection);
    if (collection.type == TERM_MAP)
        put_exactly(lisp, &collection, key, value);
    else if (key.type != TERM_INT || key.integer < 0 || key.integer > collection.len)
        lisp_fail(lisp, FAULT_RUNTIME, "%s is not an index of a vector of %u items", fault_show(lisp, key),
                  collection.len);
    else if (key.integer == collection.len)
        vector_add(lisp, &collection, value);
    else
        vector_replace(lisp, &collection, (size_t)key.integer, value);
    return collection;
}

static void expect_pairs(Lisp *lisp, size_t count)
{
    if (count % 2)
        lisp_fail(lisp, FAULT_BUILTIN_ARITY, "the last key has no value");
}

static Term assoc(Lisp *lisp, Args args)
{
    expect_pairs(lisp, args.count - 1);
    for (size_t i = 1; i < args.count; i += 2) {
        args.at[0] = with_key(lisp, args.at[0], args.at[i], args.at[i + 1]);
        lisp_tidy(lisp);
    }
    return args.at[0];
}

static Term hash_map(Lisp *lisp, Args args)
{
    expect_pairs(lisp, args.count);
    return tree_of(lisp, TERM_MAP, args.at, args.count);
}

static Term exact_value(Lisp *lisp, Term collection, Term key)
{
    collection = expect_associative(lisp, collection);
    if (collection.type == TERM_VECTOR)
        return lookup_key(lisp, collection, key);
    const Pair *found = tree_find(lisp, collection, key);
    return found ? found->value : term_of(TERM_VACANT);
}

enum { BY_PATH = 1, CALLS = 2 };

/* The third argument, or its result on the old value and the arguments after it. */
static Term new_value(Lisp *lisp, Args args, Term old)
{
    if (!(args.variant & CALLS))
        return args.at[2];
    Term *base = lisp_hold(lisp, expect_function(lisp, args.at[2]));
    lisp_hold(lisp, old);
    lisp_hold_all(lisp, args.at + 3, args.count - 3);
    return lisp_invoke(lisp, base);
}

/* As in Clojure, an empty path is the key nil. */
static Term change_below(Lisp *lisp, Args args, Term collection, size_t depth)
{
    Term key = args.variant & BY_PATH ? vector_get(expect_path(lisp, args.at[1]), depth) : args.at[1];
    Term old = exact_value(lisp, collection, key);
    bool goes_on = args.variant & BY_PATH && depth + 1 < args.at[1].len;
    const NearKey *blamed_before = lisp->near_keys.blamed;
    lisp_descend(lisp);
    const NearKey *near = old.type == TERM_VACANT ? near_key_note(lisp, collection, key) : NULL;
    lisp->near_keys.blamed = near ? near : blamed_before;
    old = or_else(old, term_nil());
    Term value = goes_on ? change_below(lisp, args, old, depth + 1) : new_value(lisp, args, old);
    lisp->near_keys.blamed = blamed_before;
    return with_key(lisp, collection, key, value);
}

static Term change(Lisp *lisp, Args args)
{
    return change_below(lisp, args, args.at[0], 0);
}

/* The variant is the type that it takes. */
static Term dissoc(Lisp *lisp, Args args)
{
    Term *tree = args.at;
    size_t len =
        expect_type(lisp, *tree, 1 << args.variant | IS_NIL, args.variant == TERM_MAP ? "a map" : "a set")
            .len;
    for (size_t i = 1; i < args.count; i++) {
        tree_remove(lisp, tree, args.at[i]);
        lisp_tidy(lisp);
    }
    bool missed_some = len - tree->len < args.count - 1;
    for (size_t i = 1; missed_some && i < args.count; i++)
        near_key_note(lisp, *tree, args.at[i]);
    return *tree;
}

static void merge_into(Lisp *lisp, Term *merged, Term map, Term function)
{
    TreeWalk walk;
    tree_walk(&walk, map);
    for (const Pair *pair; (pair = tree_next(&walk));) {
        const Pair *old = function.type == TERM_NIL ? NULL : tree_find(lisp, *merged, pair->key);
        put_exactly(lisp, merged, pair->key,
                    old ? lisp_call2(lisp, function, old->value, pair->value) : pair->value);
        lisp_tidy(lisp);
    }
}

/* The variant is the number of functions before the maps. */
static Term merge(Lisp *lisp, Args args)
{
    size_t first = (size_t)args.variant;
    Term function = first ? expect_function(lisp, args.at[0]) : term_nil();
    if (args.count == first + 1 && term_truthy(args.at[first]))
        return args.at[first];
    Term *merged = lisp_hold(lisp, expect_map(lisp, arg_or_nil(args, first)));
    for (size_t i = first + 1; i < args.count; i++)
        merge_into(lisp, merged, expect_map(lisp, args.at[i]), function);
    return *merged;
}

static Term select_keys(Lisp *lisp, Args args)
{
    Term source = expect_associative(lisp, args.at[0]);
    Term keys = arg_items(lisp, args, 1);
    Term selected = tree_with_room(lisp, TERM_MAP, keys.len);
    for (size_t i = 0; i < keys.len; i++) {
        Term value = lookup_key(lisp, source, vector_at(keys, i));
        if (value.type != TERM_VACANT)
            tree_add(lisp, &selected, vector_at(keys, i), value);
    }
    return selected.len ? selected : term_of(TERM_MAP);
}

static Term list_part(Lisp *lisp, Args args)
{
    Term items = tree_list(lisp, expect_map(lisp, args.at[0]), (TreePart)args.variant);
    return args.at[0].type == TERM_NIL && args.variant != TREE_ENTRIES ? term_nil() : items;
}

static Term entry_part(Lisp *lisp, Args args)
{
    if (args.at[0].type != TERM_VECTOR || args.at[0].len != 2)
        lisp_expected(lisp, "a [key value] pair", args.at[0]);
    return vector_at(args.at[0], (size_t)args.variant);
}

enum { EACH_KEY, EACH_VALUE, RENAMED, SWAPPED };

static Pair changed_entry(Lisp *lisp, Args args, Pair entry)
{
    if (args.variant == SWAPPED)
        return (Pair){entry.value, entry.key};
    if (args.variant == RENAMED)
        return (Pair){or_else(lookup_key(lisp, expect_map(lisp, args.at[1]), entry.key), entry.key),
                      entry.value};
    Term *part = args.variant == EACH_KEY ? &entry.key : &entry.value;
    *part = lisp_call(lisp, expect_function(lisp, args.at[1]), *part);
    return entry;
}

/* A renamed key wins over one that already had its name. */
static Term change_entries(Lisp *lisp, Args args)
{
    Term *changed = lisp_hold(lisp, tree_with_room(lisp, TERM_MAP, expect_map(lisp, args.at[0]).len));
    TreeWalk walk;
    tree_walk(&walk, args.at[0]);
    for (const Pair *pair; (pair = tree_next(&walk));) {
        Pair entry = changed_entry(lisp, args, *pair);
        bool yields = args.variant == RENAMED && lookup_key(lisp, args.at[1], pair->key).type == TERM_VACANT;
        Term *slot = tree_slot(lisp, changed, entry.key);
        *slot = yields ? or_else(*slot, entry.value) : entry.value;
    }
    return args.at[0].type == TERM_NIL ? term_nil() : *changed;
}

const Builtin map_builtins[] = {
    {{"hash-map", 0, MANY, "key value ...", "A map."}, hash_map, 0},
    {{"array-map", 0, MANY, "key value ...", "A map."}, hash_map, 0},
    {{"sorted-map", 0, MANY, "key value ...", "A map; every map keeps its keys in order."}, hash_map, 0},
    {{"get", 2, 3, "coll key default?", "The value at a key or index. :a-b also finds \"a-b\" and \"a_b\"."},
     get,
     false},
    {{"get-in", 2, 3, "coll path default?", "The value at a vector of keys."}, get, true},
    {{"find", 2, 2, "coll key", "[key value], or nil."}, find, 0},
    {{"assoc", 3, MANY, "coll key value ...", "With each exact key set."}, assoc, 0},
    {{"assoc-in", 3, 3, "coll path value", "With the value set at a vector of exact keys."}, change, BY_PATH},
    {{"update", 3, MANY, "coll key f arg...", "With f applied at the exact key. JSON data has string keys."},
     change,
     CALLS},
    {{"update-in", 3, MANY, "coll path f arg...", "With f applied at a vector of exact keys."},
     change,
     BY_PATH | CALLS},
    {{"dissoc", 1, MANY, "map key...", "Without the exact keys."}, dissoc, TERM_MAP},
    {{"disj", 1, MANY, "set x...", "Without the members."}, dissoc, TERM_SET},
    {{"merge", 0, MANY, "map...", "The entries of all; later ones win."}, merge, 0},
    {{"merge-with", 1, MANY, "f map...", "The entries of all, with f combining those that clash."}, merge, 1},
    {{"select-keys", 2, 2, "map keys", "Only these keys, spelt as they are asked for."}, select_keys, 0},
    {{"keys", 1, 1, "map", "The keys, in order."}, list_part, TREE_KEYS},
    {{"vals", 1, 1, "map", "The values, in the order of their keys."}, list_part, TREE_VALUES},
    {{"entries", 1, 1, "map", "The [key value] pairs, in order."}, list_part, TREE_ENTRIES},
    {{"key", 1, 1, "entry", "The key of a [key value] pair."}, entry_part, 0},
    {{"val", 1, 1, "entry", "The value of a [key value] pair."}, entry_part, 1},
    {{"update-keys", 2, 2, "map f", "With f applied to each key."}, change_entries, EACH_KEY},
    {{"update-vals", 2, 2, "map f", "With f applied to each value."}, change_entries, EACH_VALUE},
    {{"rename-keys", 2, 2, "map names", "With keys replaced as the map `names` says."},
     change_entries,
     RENAMED},
    {{"map-invert", 1, 1, "map", "With keys and values swapped."}, change_entries, SWAPPED},
    {.run = NULL},
};
