/* A quick pass over a component that finds its top-level forms, and reads only their first two words. */
#pragma once

#include "worker/ptc/lisp.h"

typedef struct {
    Str text;
    Place place;
    Str head, name; /* "defn" and "tax". Either may be empty. */
} Outline;

typedef struct {
    Str rest;
    Place place; /* Of `placed`, which is on the line that `rest` starts in. */
    const char *placed;
} Outliner;

Outliner outline_start(Str source, uint32_t first_line);

/* False after the last form. Fails with FAULT_PARSE on an open bracket, or FAULT_COMPONENT on a non-list. */
MUST_USE bool outline_next(Lisp *lisp, Outliner *outliner, Outline *outline);

/* The symbol that `text` starts with. */
Str outline_word(Str text);

/* Takes the next word that is in no string or comment off `rest`. Empty after the last. It cannot fail. */
Str outline_next_word(Str *rest);
