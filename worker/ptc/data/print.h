/* Values as text. */
#pragma once

#include "worker/ptc/lisp.h"

/* As `pr-str` does: strings in quotes, floats to ten decimals. */
void print_readably(Lisp *lisp, Buf *out, Term term);

/* The same, but cut, with "...", where `out` would pass `max_len` bytes. Its cost has the same bound. */
void print_preview(Lisp *lisp, Buf *out, Term term, size_t max_len);

/* As `str` does: nothing for nil, strings as they are, floats in full. */
void print_plainly(Lisp *lisp, Buf *out, Term term);
