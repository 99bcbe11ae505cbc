/* The three ways in which values are compared. Orders are negative, zero or positive. */
#pragma once

#include "worker/ptc/lisp.h"

/* `=`: 1 equals 1.0, and NaN equals nothing. */
bool order_equal(Lisp *lisp, Term a, Term b);

/* `compare` and `sort`: nil first, then like with like. Anything else is a type error. */
int order_naturally(Lisp *lisp, Term a, Term b);

int order_any_keys(Lisp *lisp, Term a, Term b);

/* Of map keys and set members: every value has its place, and 1 comes before 1.0. */
static inline int order_keys(Lisp *lisp, Term a, Term b)
{
    if (a.type == TERM_INT && b.type == TERM_INT)
        return (a.integer > b.integer) - (a.integer < b.integer);
    return order_any_keys(lisp, a, b);
}
