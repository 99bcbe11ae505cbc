/* What Clojure's and Java's names for numbers share. */
#pragma once

#include "worker/ptc/lisp.h"

/* As Java's Math.pow, which differs from C's where the base is 1 or -1 (numbers.c). */
double number_power(double base, double exponent);

/* An optional sign and digits, within 64 bits; else nil (parse.c). */
Term number_parse_long(Lisp *lisp, Str text);

/* An optional sign, then a decimal number, NaN or Infinity; else nil (parse.c). */
Term number_parse_double(Lisp *lisp, Str text);
