/* Integers of any size up to a limit. Arguments are TERM_INT or TERM_BIG; a result is TERM_INT if it fits. */
#pragma once

#include "worker/ptc/data/arithmetic.h"

enum { BIG_MAX_BITS = 256 * 1024 };

/* The divisor of a division is not zero. */
Term big_combine(Lisp *lisp, Operation operation, Term a, Term b);

/* To the left, or to the right if `bits` is negative. */
Term big_shift(Lisp *lisp, Term integer, int64_t bits);

/* -1, 0 or 1. `number` may be a float, but not NaN. */
int big_order(Lisp *lisp, Term integer, Term number);

/* `digits` is decimal digits after an optional minus sign. */
Term big_read(Lisp *lisp, Str digits);

/* A negative base gives capital letters. */
void big_write(Lisp *lisp, Buf *out, Term integer, int base);

/* `real` is finite. Its fraction is dropped. */
Term big_from_float(Lisp *lisp, double real);

/* The nearest float, which may be infinite. */
double big_to_float(Lisp *lisp, Term integer);
