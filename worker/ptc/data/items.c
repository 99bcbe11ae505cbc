/* Moving items between the kinds of collection. Runs in the worker, on a tenant's data. */
#include "worker/ptc/data/items.h"

#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/order.h"
#include "worker/ptc/data/tree.h"

Term items_of(Lisp *lisp, Term collection)
{
    if (collection.type == TERM_VECTOR)
        return collection;
    if (collection.type == TERM_STRING)
        return chars_list(lisp, term_str(collection));
    if (!term_is(collection, IS_SEQUENCE))
        lisp_expected(lisp, "a collection", collection);
    return tree_list(lisp, collection, collection.type == TERM_MAP ? TREE_ENTRIES : TREE_KEYS);
}

Term items_first(Lisp *lisp, Term collection, size_t count)
{
    if (collection.type == TERM_STRING)
        return chars_list(lisp, str_slice(term_str(collection), 0, chars_offset(lisp, collection, count)));
    return vector_slice(lisp, items_of(lisp, collection), 0, count);
}

bool items_include(Lisp *lisp, Term vector, Term wanted)
{
    lisp_work(lisp, 1);
    for (size_t i = 0; i < vector.len; i++) {
        lisp_work(lisp, 1);
        if (order_equal(lisp, vector_at(vector, i), wanted))
            return true;
    }
    return false;
}

typedef void TreeInsert(Lisp *lisp, Term *tree, Term key, Term value);

static void add_to_tree(Lisp *lisp, Term *tree, Term item, TreeInsert *insert)
{
    TreeWalk walk;
    lisp_work(lisp, 1);
    if (tree->type == TERM_SET) {
        insert(lisp, tree, item, term_nil());
    } else if (item.type == TERM_VECTOR && item.len == 2) {
        insert(lisp, tree, vector_at(item, 0), vector_at(item, 1));
    } else if (term_is(item, IS_MAP | IS_NIL)) {
        tree_walk(&walk, item);
        for (const Pair *pair; (pair = tree_next(&walk));)
            insert(lisp, tree, pair->key, pair->value);
    } else {
        lisp_expected(lisp, "a [key value] pair", item);
    }
}

static void put_and_tidy(Lisp *lisp, Term *tree, Term key, Term value)
{
    tree_put(lisp, tree, key, value);
    lisp_tidy(lisp);
}

void items_add(Lisp *lisp, Term *collection, Term item)
{
    if (collection->type == TERM_VECTOR)
        vector_add(lisp, collection, item);
    else if (term_is(*collection, IS_COLLECTION))
        add_to_tree(lisp, collection, item, put_and_tidy);
    else
        lisp_expected(lisp, "a vector, map or set", *collection);
}

Term items_collect(Lisp *lisp, TermType type, Term vector)
{
    if (type == TERM_VECTOR)
        return vector;
    Term tree = tree_with_room(lisp, type, vector.len);
    for (size_t i = 0; i < vector.len; i++)
        add_to_tree(lisp, &tree, vector_at(vector, i), tree_add);
    return tree;
}
