/* Equality and order. A tenant's data may be nested or shared without limit, so each visit costs a step. */
#include "worker/ptc/data/order.h"

#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"

#include <math.h>

typedef int Order(Lisp *lisp, Term a, Term b);

static int order_ints(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int order_bytes(Lisp *lisp, Term a, Term b)
{
    lisp_scan(lisp, min_size(a.len, b.len));
    return str_compare(term_str(a), term_str(b));
}

static int order_items(Lisp *lisp, Term a, Term b, Order *order_of)
{
    for (size_t i = 0; i < min_size(a.len, b.len); i++) {
        lisp_descend(lisp);
        int order = order_of(lisp, vector_at(a, i), vector_at(b, i));
        if (order)
            return order;
    }
    return order_ints(a.len, b.len);
}

static int order_entries(Lisp *lisp, Term a, Term b, Order *order_of_values)
{
    TreeWalk left, right;
    int order = order_ints(a.len, b.len);
    tree_walk(&left, a);
    tree_walk(&right, b);
    for (const Pair *first; order == 0 && (first = tree_next(&left));) {
        const Pair *second = tree_next(&right);
        lisp_descend(lisp);
        order = order_keys(lisp, first->key, second->key);
        order = order ? order : order_of_values(lisp, first->value, second->value);
    }
    return order;
}

static int order_times(Term a, Term b)
{
    return a.integer == b.integer ? order_ints(a.len, b.len) : order_ints(a.integer, b.integer);
}

static int key_rank(Term key)
{
    static const TermType first[] = {TERM_FALSE, TERM_NIL, TERM_TRUE, TERM_KEYWORD};
    enum { OTHERS = 1 + COUNT_OF(first), LAST = OTHERS + TERM_NODE };
    if (term_is(key, IS_NUMBER))
        return 0;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (key.type == first[i])
            return 1 + (int)i;
    return key.type == TERM_STRING ? LAST + 1 : key.type == TERM_VECTOR ? LAST : OTHERS + (int)key.type;
}

static bool is_nan(Term number)
{
    return number.type == TERM_FLOAT && isnan(number.real);
}

static int order_number_keys(Lisp *lisp, Term a, Term b)
{
    if (is_nan(a) || is_nan(b))
        return is_nan(a) - is_nan(b);
    int order = arithmetic_order(lisp, a, b);
    return order ? order : (a.type == TERM_FLOAT) - (b.type == TERM_FLOAT);
}

int order_any_keys(Lisp *lisp, Term a, Term b)
{
    if (term_is(a, IS_NUMBER) && term_is(b, IS_NUMBER))
        return order_number_keys(lisp, a, b);
    if (a.type != b.type)
        return key_rank(a) - key_rank(b);
    if (a.len == b.len && a.integer == b.integer)
        return 0;
    if (term_is(a, IS_TEXT))
        return order_bytes(lisp, a, b);
    if (a.type == TERM_VECTOR)
        return order_items(lisp, a, b, order_any_keys);
    if (term_is(a, IS_COLLECTION))
        return order_entries(lisp, a, b, order_any_keys);
    if (a.type == TERM_BUILTIN)
        return strcmp(a.builtin->usage.name, b.builtin->usage.name);
    /* By serial number: an order by address would tell a program where things lie in memory. */
    return term_is(a, IS_TIME) ? order_times(a, b) : order_ints(a.len, b.len);
}

/* An Order of which only zero or not means anything. */
static int differ(Lisp *lisp, Term a, Term b)
{
    if (term_is(a, IS_NUMBER) && term_is(b, IS_NUMBER))
        return arithmetic_order(lisp, a, b);
    if (a.type != b.type || a.len != b.len)
        return 1;
    if (a.type == TERM_VECTOR)
        return order_items(lisp, a, b, differ);
    return a.type == TERM_MAP ? order_entries(lisp, a, b, differ) : order_any_keys(lisp, a, b);
}

bool order_equal(Lisp *lisp, Term a, Term b)
{
    return differ(lisp, a, b) == 0;
}

/* Clojure compares UTF-16 units, in which what lies beyond U+FFFF comes before U+E000. */
static int order_as_utf16(Lisp *lisp, Str a, Str b)
{
    size_t shared = min_size(a.len, b.len);
    size_t at = 0;
    while (at < shared && a.ptr[at] == b.ptr[at])
        at++;
    lisp_work(lisp, 1 + at / 8);
    if (at == shared)
        return order_ints((int64_t)a.len, (int64_t)b.len);
    uint8_t first = (uint8_t)a.ptr[at];
    uint8_t second = (uint8_t)b.ptr[at];
    bool swapped = first >= 0xEE && second >= 0xEE && (first >= 0xF0) != (second >= 0xF0);
    return (first < second) != swapped ? -1 : 1;
}

int order_naturally(Lisp *lisp, Term a, Term b)
{
    if (term_is(a, IS_NUMBER) && term_is(b, IS_NUMBER)) {
        int order = arithmetic_order(lisp, a, b);
        if (order != UNORDERED)
            return order;
    } else if (a.type == TERM_NIL || b.type == TERM_NIL ||
               (term_is(a, IS_BOOLEAN) && term_is(b, IS_BOOLEAN))) {
        return order_ints(a.type, b.type);
    } else if (a.type == b.type && term_is(a, IS_NAME)) {
        return order_as_utf16(lisp, term_str(a), term_str(b));
    } else if (a.type == b.type && term_is(a, IS_TIME)) {
        return order_times(a, b);
    } else if (a.type == b.type && a.type == TERM_VECTOR) {
        return a.len == b.len ? order_items(lisp, a, b, order_naturally) : order_ints(a.len, b.len);
    }
    lisp_fail_hinting(lisp, FAULT_TYPE, "sort by a key that has one type, as in (sort-by :price rows)",
                      "cannot order %s and %s", fault_show(lisp, a), fault_show(lisp, b));
}
