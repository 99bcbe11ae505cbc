/* Following an endless recipe. Runs in the worker; the limits on steps and memory end what nothing else does.
 */
#include "worker/ptc/builtins/endless.h"

#include "worker/ptc/data/vector.h"
#include "worker/ptc/run/call.h"

enum { KIND, SOURCE, SEED, PARTS };

Term endless_new(Lisp *lisp, EndlessKind kind, Term source, Term seed)
{
    Term endless = term_holding(lisp, TERM_ENDLESS, (Term[]){term_int(kind), source, seed}, PARTS);
    endless.len = ++lisp->functions_made;
    return endless;
}

static Term item_after(Lisp *lisp, const Term *parts, Term earlier)
{
    if (parts[KIND].integer == ENDLESS_CYCLE)
        return vector_at(parts[SOURCE], earlier.len % parts[SOURCE].len);
    if (parts[KIND].integer == ENDLESS_COUNT)
        return term_int(earlier.len);
    if (parts[KIND].integer == ENDLESS_CALL)
        return lisp_apply(lisp, parts[SOURCE], NULL, 0);
    return earlier.len ? lisp_call(lisp, parts[SOURCE], vector_at(earlier, earlier.len - 1)) : parts[SEED];
}

Term endless_take(Lisp *lisp, Term endless, size_t count, Term test)
{
    Term *held = lisp_hold(lisp, endless);
    Term *items = lisp_hold(lisp, term_of(TERM_VECTOR));
    Term *next = lisp_hold(lisp, term_nil());
    while (items->len < count) {
        *next = item_after(lisp, endless.block->items, *items);
        if (test.type != TERM_NIL && !term_truthy(lisp_call(lisp, test, *next)))
            break;
        vector_add(lisp, items, *next);
    }
    lisp_release(lisp, held);
    return *items;
}
