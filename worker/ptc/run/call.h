/* Calling what can be called: functions, builtins, tools, keywords, maps and sets. Each call may collect
 * garbage. */
#pragma once

#include "worker/ptc/lisp.h"

/* The code of a TERM_COMBINATION. `held` is what it was made from, and must not be changed. */
typedef struct {
    Term (*run)(Lisp *lisp, Args held, Args args);
    int variant;
} Combiner;

/* Calls the function in the held slot `base` on all that was held after it, and releases them. */
Term lisp_invoke(Lisp *lisp, Term *base);

/* False if a call without arguments would be refused, or if that cannot be known. */
bool function_takes_nothing(Term function);

static inline void lisp_hold_all(Lisp *lisp, const Term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lisp_hold(lisp, terms[i]);
    lisp_work(lisp, count / 4);
}

static inline Term lisp_apply(Lisp *lisp, Term function, const Term *arguments, size_t count)
{
    Term *base = lisp_hold(lisp, function);
    lisp_hold_all(lisp, arguments, count);
    return lisp_invoke(lisp, base);
}

static inline Term lisp_call(Lisp *lisp, Term function, Term argument)
{
    return lisp_apply(lisp, function, &argument, 1);
}

static inline Term lisp_call2(Lisp *lisp, Term function, Term first, Term second)
{
    return lisp_apply(lisp, function, (Term[]){first, second}, 2);
}
