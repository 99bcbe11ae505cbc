/* Noting the writes that miss a key. Runs in the worker; the advice quotes a tenant's keys, cut short. */
#include "worker/ptc/near_keys.h"

#include "worker/ptc/data/tree.h"

static const char *advice_for(Lisp *lisp, Term written, Term present)
{
    AUTO_BUF Buf text = {.budget = lisp->budget};
    const char *right = fault_show(lisp, present);
    buf_printf(&text, "the map's key is the %s %s, and a write takes the exact key: write %s, not %s",
               present.type == TERM_STRING ? "string" : "keyword", right, right, fault_show(lisp, written));
    return arena_copy(&lisp->arena, buf_str(&text)).ptr;
}

const NearKey *near_key_note(Lisp *lisp, Term map, Term key)
{
    NearKeys *all = &lisp->near_keys;
    bool may_be_near = map.type == TERM_MAP && key.type == TERM_KEYWORD;
    const Pair *present = may_be_near ? tree_find_flexibly(lisp, map, key) : NULL;
    if (!present)
        return NULL;
    for (const NearKey *known = all->at; known < all->at + all->count; known++)
        if (known->place.line == lisp->at.line && known->place.column == lisp->at.column &&
            str_equal(known->name, term_str(key)))
            return known;
    if (all->count == NEAR_KEYS_MAX)
        return NULL;
    all->at[all->count] =
        (NearKey){lisp->at, arena_copy(&lisp->arena, term_str(key)), advice_for(lisp, key, present->key)};
    return &all->at[all->count++];
}

const NearKey *near_key_named(const Lisp *lisp, Str name)
{
    const NearKeys *all = &lisp->near_keys;
    for (const NearKey *known = all->at; known < all->at + all->count; known++)
        if (str_equal(known->name, name))
            return known;
    return NULL;
}
