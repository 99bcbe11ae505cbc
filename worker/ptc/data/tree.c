/*
 * Persistent B-trees. Runs in the worker; a tenant chooses the keys.
 *
 * A leaf's pairs are the entries. An inner node's pairs are a lower bound and a child; its first bound is not
 * used. Full nodes are split on the way down. Removal drops empty nodes and merges none: height depends only
 * on the number of insertions.
 */
#include "worker/ptc/data/tree.h"

#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/order.h"
#include "worker/ptc/data/vector.h"

static Pair *pairs_of(const Block *node)
{
    return (Pair *)node->items;
}

static size_t size_of(const Block *node)
{
    return node->count / 2;
}

static Block *node_new(Lisp *lisp, unsigned level, const Pair *pairs, size_t count, size_t room)
{
    Block *node = block_new(lisp, 2 * room);
    node->room = (uint16_t)(2 * room);
    node->count = (uint32_t)(2 * count);
    node->level = (uint16_t)level;
    if (count)
        memcpy(node->items, pairs, count * sizeof *pairs);
    lisp_work(lisp, 2);
    return node;
}

/* How many of the node's keys are at most `key`, and whether the last of those is `key`. */
static size_t count_up_to(Lisp *lisp, const Block *node, Term key, bool *found)
{
    size_t low = node->level ? 1 : 0;
    size_t high = size_of(node);
    *found = false;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = order_keys(lisp, pairs_of(node)[middle].key, key);
        if (order == 0) {
            *found = true;
            return middle + 1;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Most lookups are of a field in a record, where types and lengths rule out nearly every other key. */
static const Pair *find_name(Lisp *lisp, const Block *leaf, Term key)
{
    for (const Pair *pair = pairs_of(leaf); pair < pairs_of(leaf) + size_of(leaf); pair++) {
        if (pair->key.type != key.type || pair->key.len != key.len)
            continue;
        lisp_scan(lisp, key.len);
        if (str_equal(term_str(pair->key), term_str(key)))
            return pair;
    }
    return NULL;
}

const Pair *tree_find(Lisp *lisp, Term tree, Term key)
{
    const Block *node = tree.block;
    bool found = false;
    if (!node)
        return NULL;
    while (node->level)
        node = pairs_of(node)[count_up_to(lisp, node, key, &found) - 1].value.block;
    if (term_is(key, IS_NAME))
        return find_name(lisp, node, key);
    size_t count = count_up_to(lisp, node, key, &found);
    return found ? &pairs_of(node)[count - 1] : NULL;
}

static const Pair *find_either(Lisp *lisp, Term tree, Term name)
{
    const Pair *pair = tree_find(lisp, tree, name);
    return pair ? pair
                : tree_find(lisp, tree, term_as(name.type == TERM_STRING ? TERM_KEYWORD : TERM_STRING, name));
}

const Pair *tree_find_flexibly(Lisp *lisp, Term tree, Term key)
{
    if (!term_is(key, IS_NAME))
        return tree_find(lisp, tree, key);
    const Pair *pair = find_either(lisp, tree, key);
    if (pair)
        return pair;
    Term underscored = chars_underscored(lisp, key);
    return underscored.bytes == key.bytes ? NULL : find_either(lisp, tree, underscored);
}

const Term *tree_read(Lisp *lisp, Term collection, Term key)
{
    const Pair *found = collection.type == TERM_MAP   ? tree_find_flexibly(lisp, collection, key)
                        : collection.type == TERM_SET ? tree_find(lisp, collection, key)
                                                      : NULL;
    return !found ? NULL : collection.type == TERM_MAP ? &found->value : &found->key;
}

/* The node has room. */
static void insert(Block *node, size_t index, Pair pair)
{
    Pair *at = pairs_of(node) + index;
    memmove(at + 1, at, (size_of(node) - index) * sizeof pair);
    *at = pair;
    node->count += 2;
}

/* A full node that may be changed becomes the right half, so that building a tree leaves little garbage. */
static void split_child(Lisp *lisp, Block *parent, size_t index, bool owned)
{
    Block *full = pairs_of(parent)[index].value.block;
    Pair *pairs = pairs_of(full);
    size_t half = (PAIRS_MAX + 1) / 2;
    Block *right = owned ? full : node_new(lisp, full->level, NULL, 0, half);
    pairs_of(parent)[index].value.block = node_new(lisp, full->level, pairs, half, half);
    memcpy(right->items, pairs + half, (PAIRS_MAX - half) * sizeof *pairs);
    right->count = (uint32_t)(2 * (PAIRS_MAX - half));
    insert(parent, index + 1, (Pair){pairs_of(right)->key, term_node(right)});
}

/* A node that may be changed and has room for another pair. `node` is not full. */
static Block *writable(Lisp *lisp, Block *node, bool owned)
{
    size_t size = size_of(node);
    if (owned && node->count < node->room)
        return node;
    return node_new(lisp, node->level, pairs_of(node), size,
                    owned ? min_size(2 * size, PAIRS_MAX) : size + 1);
}

/* The child of a writable node under which `key` belongs, split first if it is full. */
static Block **child_for(Lisp *lisp, Block *node, Term key, bool owned)
{
    bool found = false;
    size_t index = count_up_to(lisp, node, key, &found) - 1;
    if (size_of(pairs_of(node)[index].value.block) == PAIRS_MAX) {
        split_child(lisp, node, index, owned);
        index += order_keys(lisp, pairs_of(node)[index + 1].key, key) <= 0;
    }
    return &pairs_of(node)[index].value.block;
}

static Term *place(Lisp *lisp, Term *tree, Term key, bool owned)
{
    lisp_work(lisp, 2);
    if (!tree->block)
        tree->block = node_new(lisp, 0, NULL, 0, 1);
    if (size_of(tree->block) == PAIRS_MAX)
        tree->block = node_new(lisp, tree->block->level + 1U, &(Pair){.value = term_node(tree->block)}, 1, 2);
    Block *node = tree->block = writable(lisp, tree->block, owned);
    while (node->level) {
        Block **child = child_for(lisp, node, key, owned);
        node = *child = writable(lisp, *child, owned);
    }
    bool found = false;
    size_t count = count_up_to(lisp, node, key, &found);
    if (!found) {
        lisp_check_length(lisp, ++tree->len);
        insert(node, count++, (Pair){key, term_of(TERM_VACANT)});
    }
    return &pairs_of(node)[count - 1].value;
}

void tree_put(Lisp *lisp, Term *tree, Term key, Term value)
{
    *place(lisp, tree, key, false) = value;
}

Term tree_with_room(Lisp *lisp, TermType type, size_t count)
{
    return (Term){.type = type,
                  .block = count ? node_new(lisp, 0, NULL, 0, min_size(count, PAIRS_MAX)) : NULL};
}

Term *tree_slot(Lisp *lisp, Term *tree, Term key)
{
    return place(lisp, tree, key, true);
}

void tree_add(Lisp *lisp, Term *tree, Term key, Term value)
{
    *tree_slot(lisp, tree, key) = value;
}

Term tree_of(Lisp *lisp, TermType type, const Term *items, size_t count)
{
    size_t stride = type == TERM_MAP ? 2 : 1;
    Term tree = tree_with_room(lisp, type, count / stride);
    for (size_t i = 0; i < count; i += stride)
        tree_add(lisp, &tree, items[i], type == TERM_MAP ? items[i + 1] : term_nil());
    return tree;
}

Pair *tree_copy_leaf(Lisp *lisp, Term *map)
{
    map->block = node_new(lisp, 0, pairs_of(map->block), map->len, map->len);
    return pairs_of(map->block);
}

/* `key` is under `node`. NULL if nothing is left. */
static Block *without(Lisp *lisp, const Block *node, Term key)
{
    bool found = false;
    size_t size = size_of(node);
    size_t index = count_up_to(lisp, node, key, &found) - 1;
    Block *child = node->level ? without(lisp, pairs_of(node)[index].value.block, key) : NULL;
    if (!child && size == 1)
        return NULL;
    Block *copy = node_new(lisp, node->level, pairs_of(node), size, size);
    Pair *at = pairs_of(copy) + index;
    if (child) {
        at->value.block = child;
    } else {
        memmove(at, at + 1, (size - index - 1) * sizeof *at);
        copy->count -= 2;
    }
    return copy;
}

void tree_remove(Lisp *lisp, Term *tree, Term key)
{
    if (!tree_find(lisp, *tree, key))
        return;
    Block *root = without(lisp, tree->block, key);
    while (root && root->level && size_of(root) == 1)
        root = pairs_of(root)->value.block;
    tree->block = root;
    tree->len--;
}

void tree_walk(TreeWalk *walk, Term tree)
{
    walk->nodes[0] = tree.block;
    walk->next[0] = 0;
    walk->depth = tree.len ? 0 : -1;
}

const Pair *tree_next(TreeWalk *walk)
{
    while (walk->depth >= 0) {
        const Block *node = walk->nodes[walk->depth];
        if (walk->next[walk->depth] == size_of(node)) {
            walk->depth--;
            continue;
        }
        const Pair *pair = &pairs_of(node)[walk->next[walk->depth]++];
        if (!node->level)
            return pair;
        walk->nodes[++walk->depth] = pair->value.block;
        walk->next[walk->depth] = 0;
    }
    return NULL;
}

Term tree_list(Lisp *lisp, Term tree, TreePart part)
{
    Term list = term_of(TERM_VECTOR);
    TreeWalk walk;
    tree_walk(&walk, tree);
    for (const Pair *pair; (pair = tree_next(&walk));)
        vector_add(lisp, &list,
                   part == TREE_KEYS     ? pair->key
                   : part == TREE_VALUES ? pair->value
                                         : vector_pair(lisp, pair->key, pair->value));
    return list;
}
