/* Arguments as Java would convert them. A failure is a java_type_error. */
#pragma once

#include "worker/ptc/builtins/library.h"

/* An integer within `bits`, 32 or 64. A float loses its fraction, and NaN is 0 (java_numbers.c). */
int64_t java_integer(Lisp *lisp, Term term, int bits);
