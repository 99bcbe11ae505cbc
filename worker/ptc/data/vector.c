/*
 * Persistent vectors. Runs in the worker, at a tenant's program's bidding.
 *
 * No vector's window covers a vacant slot, so the first vector to grow into one may fill it in place.
 * Any other write copies the path to its leaf.
 */
#include "worker/ptc/data/vector.h"

typedef struct {
    Block *root;       /* NULL if empty. */
    size_t start, end; /* Slots of the trie. */
} Window;

static Window window_of(Term vector)
{
    Block *block = vector.block;
    if (!block || block->object.kind != KIND_SLICE)
        return (Window){block, 0, vector.len};
    size_t start = (size_t)block->items[SLICE_START].integer;
    return (Window){block->items[SLICE_ROOT].block, start, start + vector.len};
}

static Term vector_through(Lisp *lisp, Window window)
{
    Block *block = window.root;
    lisp_check_length(lisp, window.end - window.start);
    if (window.start) {
        block = block_new(lisp, SLICE_ITEMS);
        block->object.kind = KIND_SLICE;
        block->items[SLICE_ROOT] = term_node(window.root);
        block->items[SLICE_START] = term_int((int64_t)window.start);
    }
    return (Term){.type = TERM_VECTOR, .len = (uint32_t)(window.end - window.start), .block = block};
}

static unsigned level_of(const Block *root)
{
    return root ? root->level : 0;
}

static size_t slots_under(const Block *root)
{
    return (size_t)VECTOR_WIDTH << level_of(root) * VECTOR_BITS;
}

/* A copy of the node over `position`, or a new one, without what lies outside the window. */
static Block *copy_node(Lisp *lisp, const Block *node, unsigned level, const Window *window, size_t position)
{
    unsigned shift = level * VECTOR_BITS;
    size_t first = (position >> shift) / VECTOR_WIDTH * VECTOR_WIDTH;
    size_t width = level || window->end > VECTOR_WIDTH / 2 ? VECTOR_WIDTH
                   : window->end > VECTOR_WIDTH / 4        ? VECTOR_WIDTH / 2
                                                           : VECTOR_WIDTH / 4;
    Block *copy = block_new(lisp, width);
    copy->level = (uint16_t)level;
    for (size_t i = 0; i < width; i++) {
        bool visible = first + i >= window->start >> shift && first + i <= (window->end - 1) >> shift;
        copy->items[i] = visible && node && i < node->count ? node->items[i] : term_of(TERM_VACANT);
    }
    lisp_work(lisp, 2);
    return copy;
}

/* Returns `node` itself if the item could be put in place. */
static Block *put(Lisp *lisp, Block *node, unsigned level, const Window *window, size_t position, Term item)
{
    size_t slot = (position >> level * VECTOR_BITS) % VECTOR_WIDTH;
    bool exists = node && slot < node->count;
    bool taken = exists && node->items[slot].type != TERM_VACANT;
    if (level) {
        Block *child = taken ? node->items[slot].block : NULL;
        item = term_node(put(lisp, child, level - 1, window, position, item));
        if (item.block == child)
            return node;
    }
    if (taken || !exists)
        node = copy_node(lisp, node, level, window, position);
    node->items[slot] = item;
    return node;
}

static Term write_through(Lisp *lisp, Window window, size_t position, Term item)
{
    window.root = put(lisp, window.root, level_of(window.root), &window, position, item);
    return vector_through(lisp, window);
}

/* Puts a new root above the old one, which becomes its child number `slot`. */
static Window deepen(Lisp *lisp, Window window, size_t slot)
{
    size_t offset = slot * slots_under(window.root);
    Window deeper = {NULL, window.start + offset, window.end + offset};
    deeper.root = copy_node(lisp, NULL, level_of(window.root) + 1, &deeper, offset);
    deeper.root->items[slot] = term_node(window.root);
    return deeper;
}

/* A queue drifts along its trie. At the edge it starts afresh, which lets go of all that it has passed. */
static Window compact_if_sparse(Lisp *lisp, Term vector)
{
    Window window = window_of(vector);
    if (vector.len > slots_under(window.root) / 2)
        return window;
    Term fresh = term_of(TERM_VECTOR);
    vector_add_all(lisp, &fresh, vector);
    return window_of(fresh);
}

/* The usual case of appending: a vacant slot in a leaf that is already there. */
static bool add_in_place(Term *vector, Term item)
{
    Block *node = vector->block;
    size_t slot = vector->len % VECTOR_WIDTH;
    if (slot == 0 || node->object.kind == KIND_SLICE)
        return false;
    for (unsigned shift = node->level * VECTOR_BITS; shift; shift -= VECTOR_BITS)
        node = node->items[((size_t)vector->len >> shift) % VECTOR_WIDTH].block;
    if (slot >= node->count || node->items[slot].type != TERM_VACANT)
        return false;
    node->items[slot] = item;
    vector->len++;
    return true;
}

void vector_add(Lisp *lisp, Term *vector, Term item)
{
    lisp_work(lisp, 1);
    if (add_in_place(vector, item))
        return;
    Window window = window_of(*vector);
    if (window.end == slots_under(window.root))
        window = compact_if_sparse(lisp, *vector);
    if (window.root && window.end == slots_under(window.root))
        window = deepen(lisp, window, 0);
    window.end++;
    *vector = write_through(lisp, window, window.end - 1, item);
}

void vector_add_all(Lisp *lisp, Term *vector, Term more)
{
    for (size_t i = 0; i < more.len; i++)
        vector_add(lisp, vector, vector_at(more, i));
}

void vector_add_first(Lisp *lisp, Term *vector, Term item)
{
    if (vector->len < VECTOR_WIDTH) {
        Term items[VECTOR_WIDTH] = {item};
        for (size_t i = 0; i < vector->len; i++)
            items[i + 1] = vector_at(*vector, i);
        *vector = vector_of(lisp, items, vector->len + 1);
        return;
    }
    Window window = window_of(*vector);
    if (window.start == 0)
        window = deepen(lisp, compact_if_sparse(lisp, *vector), VECTOR_WIDTH / 2);
    window.start--;
    *vector = write_through(lisp, window, window.start, item);
}

void vector_replace(Lisp *lisp, Term *vector, size_t index, Term item)
{
    Window window = window_of(*vector);
    *vector = write_through(lisp, window, window.start + index, item);
}

Term vector_of(Lisp *lisp, const Term *items, size_t count)
{
    if (count == 0)
        return term_of(TERM_VECTOR);
    size_t in_first_leaf = min_size(count, VECTOR_WIDTH);
    Term vector = term_holding(lisp, TERM_VECTOR, items, in_first_leaf);
    vector.len = (uint32_t)in_first_leaf;
    for (size_t i = in_first_leaf; i < count; i++)
        vector_add(lisp, &vector, items[i]);
    return vector;
}

Term vector_pair(Lisp *lisp, Term first, Term second)
{
    return vector_of(lisp, (Term[]){first, second}, 2);
}

Term vector_slice(Lisp *lisp, Term vector, size_t from, size_t to)
{
    to = min_size(to, vector.len);
    from = min_size(from, to);
    if (to - from > VECTOR_WIDTH) {
        Window window = window_of(vector);
        return vector_through(lisp, (Window){window.root, window.start + from, window.start + to});
    }
    /* A short slice is copied, so that it does not keep a long vector alive. */
    Term items[VECTOR_WIDTH];
    for (size_t i = from; i < to; i++)
        items[i - from] = vector_at(vector, i);
    return vector_of(lisp, items, to - from);
}
