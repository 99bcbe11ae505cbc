/* Arithmetic over integers of any size and floats. An operand of another type is a type error. */
#pragma once

#include "worker/ptc/lisp.h"

typedef enum {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_QUOT,
    OPERATION_REM,
    OPERATION_MOD,
    OPERATION_AND, /* These three take integers only. */
    OPERATION_OR,
    OPERATION_XOR,
} Operation;

Term arithmetic_combine(Lisp *lisp, Operation operation, Term a, Term b);

enum { UNORDERED = 2 };

/* -1, 0 or 1, by exact value; UNORDERED if either is NaN. */
int arithmetic_order(Lisp *lisp, Term a, Term b);

double arithmetic_float(Lisp *lisp, Term number);

/* The result of an operation on finite numbers, which is an error if it is too large for a float. */
Term arithmetic_finite(Lisp *lisp, double result);

/* As Java's cast to long: the fraction is dropped, NaN gives 0, and what is too large gives the nearest. */
int64_t arithmetic_saturate(double real);
