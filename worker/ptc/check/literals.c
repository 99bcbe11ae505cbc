/* Checking vectors, maps and sets as a tenant wrote them. */
#include "worker/ptc/check/checker.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"

static Term collection_of(Lisp *lisp, FormKind kind, const Buf *items)
{
    const Term *terms = (const Term *)items->ptr;
    size_t count = items->len / sizeof *terms;
    if (kind == FORM_MAP || kind == FORM_SET)
        return tree_of(lisp, kind == FORM_MAP ? TERM_MAP : TERM_SET, terms, count);
    return vector_of(lisp, terms, count);
}

/* As in Clojure, no two regexes or #(...) are the same key, however they are written. */
Term form_quoted(Lisp *lisp, const Form *form)
{
    AUTO_BUF Buf items = {.budget = lisp->budget};
    lisp_descend(lisp);
    if (form->kind == FORM_SHORT_FN || form->literal.type == TERM_REGEX)
        return term_function(lisp, TERM_CLOSURE, NULL, 0);
    if (form->kind == FORM_LITERAL || form->kind == FORM_SYMBOL)
        return form->kind == FORM_LITERAL ? form->literal : term_text(lisp, TERM_SYMBOL, form->text);
    for (size_t i = 0; i < form->count; i++) {
        Term item = form_quoted(lisp, &form->items[i]);
        buf_add_bytes(&items, &item, sizeof item);
    }
    return collection_of(lisp, form->kind, &items);
}

static void refuse_repeated_keys(Lisp *lisp, const Form *form)
{
    Term seen = term_of(TERM_SET);
    for (size_t i = 0; i < form->count; i += form->kind == FORM_MAP ? 2 : 1) {
        size_t before = seen.len;
        tree_add(lisp, &seen, form_quoted(lisp, &form->items[i]), term_nil());
        lisp_blame(lisp, form->items[i].place);
        if (seen.len == before)
            lisp_fail(lisp, FAULT_DUPLICATE_KEY, "the key %.*s is written twice",
                      STR_ARG(form->items[i].text));
    }
}

static bool all_constant(const Node *items, size_t count, size_t stride)
{
    for (size_t i = 0; i < count; i += stride)
        if (items[i].run != run_constant)
            return false;
    return true;
}

static Node fold(Checker *checker, const Form *form, const Node *items)
{
    AUTO_BUF Buf values = {.budget = checker->lisp->budget};
    for (size_t i = 0; i < form->count; i++)
        buf_add_bytes(&values, &items[i].value, sizeof(Term));
    return node_constant(checker, collection_of(checker->lisp, form->kind, &values));
}

/* A small map with constant keys is sorted once, here, and copied each time that it is made. */
static Node check_record(Checker *checker, const Form *form, Node *items)
{
    size_t count = form->count / 2;
    uint32_t *positions = arena_alloc(&checker->lisp->arena, count, sizeof *positions);
    Term shape = tree_with_room(checker->lisp, TERM_MAP, count);
    for (size_t i = 0; i < count; i++)
        tree_add(checker->lisp, &shape, items[2 * i].value, term_nil());
    for (size_t i = 0; i < count; i++) {
        positions[i] = (uint32_t)(tree_find(checker->lisp, shape, items[2 * i].value) -
                                  (const Pair *)shape.block->items);
        items[i] = items[2 * i + 1];
    }
    Node node = node_around(run_record, form->place, items, count);
    node.value = node_constant(checker, shape).value;
    node.positions = positions;
    return node;
}

Node check_collection(Checker *checker, const Form *form)
{
    Node *items = nodes_new(checker, form->count);
    if (form->kind != FORM_VECTOR)
        refuse_repeated_keys(checker->lisp, form);
    for (size_t i = 0; i < form->count; i++)
        items[i] = check_form(checker, &form->items[i], NULL);
    if (all_constant(items, form->count, 1))
        return fold(checker, form, items);
    if (form->kind == FORM_MAP && form->count <= 2 * PAIRS_MAX && all_constant(items, form->count, 2))
        return check_record(checker, form, items);
    Node node =
        node_around(form->kind == FORM_VECTOR ? run_vector : run_tree, form->place, items, form->count);
    node.value = term_of(form->kind == FORM_MAP ? TERM_MAP : TERM_SET);
    return node;
}
