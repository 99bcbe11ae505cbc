/*
 * Vectors: windows on tries of 16-way nodes. Reading, replacing, slicing and adding at either end take
 * logarithmic time. The functions that take a Term* make it the new vector; other copies stay as they were.
 */
#pragma once

#include "worker/ptc/lisp.h"

enum { VECTOR_BITS = 4, VECTOR_WIDTH = 1 << VECTOR_BITS };

/* A vector that does not begin at its trie's first slot points to a KIND_SLICE block of these two. */
enum { SLICE_ROOT, SLICE_START, SLICE_ITEMS };

/* `index` is below `vector.len`. */
static inline Term vector_at(Term vector, size_t index)
{
    const Block *node = vector.block;
    if (node->object.kind == KIND_SLICE) {
        index += (size_t)node->items[SLICE_START].integer;
        node = node->items[SLICE_ROOT].block;
    }
    for (unsigned shift = node->level * VECTOR_BITS; shift; shift -= VECTOR_BITS)
        node = node->items[(index >> shift) % VECTOR_WIDTH].block;
    return node->items[index % VECTOR_WIDTH];
}

/* Nil beyond the end. */
static inline Term vector_get(Term vector, size_t index)
{
    return index < vector.len ? vector_at(vector, index) : term_nil();
}

Term vector_of(Lisp *lisp, const Term *items, size_t count);
Term vector_pair(Lisp *lisp, Term first, Term second);

/* Items [from, to), clipped to the vector. */
Term vector_slice(Lisp *lisp, Term vector, size_t from, size_t to);

void vector_add(Lisp *lisp, Term *vector, Term item);
void vector_add_all(Lisp *lisp, Term *vector, Term more);
void vector_add_first(Lisp *lisp, Term *vector, Term item);

/* `index` is below the length. */
void vector_replace(Lisp *lisp, Term *vector, size_t index, Term item);
