/* Any collection as a vector of its items. Only items_add collects garbage. */
#pragma once

#include "worker/ptc/data/vector.h"

/* Nothing for nil, a string's characters, a map's entries or a set's members. Anything else is a type error.
 */
Term items_of(Lisp *lisp, Term collection);

/* The first `count` of them, without listing the rest of a string. */
Term items_first(Lisp *lisp, Term collection, size_t count);

/* Whether an item of the vector is `=` to `wanted`. */
bool items_include(Lisp *lisp, Term vector, Term wanted);

/* As `conj` does, but nil is not a collection here. The collection and the item are held. */
void items_add(Lisp *lisp, Term *collection, Term item);

/* A vector, map or set of the vector's items. A map's are [key value]. */
Term items_collect(Lisp *lisp, TermType type, Term vector);
