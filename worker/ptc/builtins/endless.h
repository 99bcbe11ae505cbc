/* What `iterate`, `cycle` and the like give: recipes, which make items only when a count or a test bounds
 * them. */
#pragma once

#include "worker/ptc/lisp.h"

typedef enum {
    ENDLESS_CYCLE,   /* The items of `source`, which has some, again and again. */
    ENDLESS_ITERATE, /* `seed`, then the function `source` of the item before. */
    ENDLESS_COUNT,   /* 0, 1, 2 and so on. */
    ENDLESS_CALL,    /* What `source` gives each time. */
} EndlessKind;

Term endless_new(Lisp *lisp, EndlessKind kind, Term source, Term seed);

/* A vector of the first `count` items, or of those before one that `test`, unless nil, rejects. */
Term endless_take(Lisp *lisp, Term endless, size_t count, Term test);
