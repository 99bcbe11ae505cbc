/* Taking a value apart for a binding. Runs in the worker; a pattern nests no deeper than its source. */
#include "worker/ptc/data/items.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/run/node.h"

static noreturn void refuse(Lisp *lisp, const Pattern *pattern, const char *wanted, Term value)
{
    lisp_blame(lisp, pattern->place);
    lisp_fail(lisp, FAULT_DESTRUCTURE, "this pattern needs %s, not %s", wanted, fault_show(lisp, value));
}

static void bind_items(Lisp *lisp, const Pattern *pattern, Term *frame)
{
    Term whole = frame[pattern->slot];
    if (!term_is(whole, IS_ORDERED))
        refuse(lisp, pattern, "a vector", whole);
    Term *items =
        lisp_hold(lisp, whole.type == TERM_STRING && !pattern->rest ? items_first(lisp, whole, pattern->count)
                                                                    : items_of(lisp, whole));
    for (size_t i = 0; i < pattern->count; i++)
        pattern_bind(lisp, &pattern->parts[i], frame, vector_get(*items, i));
    if (pattern->rest)
        pattern_bind(lisp, pattern->rest, frame, vector_slice(lisp, *items, pattern->count, SIZE_MAX));
    lisp_release(lisp, items);
}

/* What follows `&`: keys and values in turn, or one map. */
static Term named_arguments(Lisp *lisp, const Pattern *pattern, Term rest)
{
    Term map = term_of(TERM_MAP);
    if (rest.len == 1 && term_is(vector_at(rest, 0), IS_MAP | IS_NIL))
        return vector_at(rest, 0);
    if (rest.len % 2)
        refuse(lisp, pattern, "a value for each key", rest);
    for (size_t i = 0; i < rest.len; i += 2)
        tree_add(lisp, &map, vector_at(rest, i), vector_at(rest, i + 1));
    return map;
}

static void bind_entries(Lisp *lisp, const Pattern *pattern, Term *frame)
{
    Term *map = &frame[pattern->slot];
    if (pattern->is_rest && map->type == TERM_VECTOR)
        *map = named_arguments(lisp, pattern, *map);
    if (!term_is(*map, IS_MAP | IS_NIL))
        refuse(lisp, pattern, "a map", *map);
    for (const Pattern *part = pattern->parts; part < pattern->parts + pattern->count; part++) {
        Term key = node_run(lisp, part->key, frame);
        const Pair *found = tree_find_flexibly(lisp, *map, key);
        pattern_bind(lisp, part, frame,
                     found            ? found->value
                     : part->fallback ? node_run(lisp, part->fallback, frame)
                                      : term_nil());
    }
}

void pattern_destructure(Lisp *lisp, const Pattern *pattern, Term *frame)
{
    lisp_work(lisp, 1 + pattern->count);
    (pattern->kind == PATTERN_VECTOR ? bind_items : bind_entries)(lisp, pattern, frame);
}
