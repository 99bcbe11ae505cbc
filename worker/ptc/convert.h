/* The JSON boundary: where the evaluator's terms and lib's values meet. Nothing here collects garbage. */
#pragma once

#include "lib/value.h"
#include "worker/ptc/lisp.h"

/* Objects become maps with string keys. A lone surrogate becomes U+FFFD. */
Term convert_in(Lisp *lisp, Value value);

typedef enum {
    CONVERT_RESULT,    /* Keywords become their names, sets sorted lists, and any scalar can be a key. */
    CONVERT_ARGUMENTS, /* The same, with `_` for each `-` in a key. */
    CONVERT_STRICTLY,  /* For json/generate-string: no keyword values and no sets. */
} ConvertStyle;

typedef struct {
    Lisp *lisp;
    Heap *heap;
    ConvertStyle style;
    const char *problem; /* Why the conversion failed, or NULL. */
    int depth;
} Converter;

/* Sets `problem` if the term has no JSON form. */
Value convert_out(Converter *converter, Term term);
