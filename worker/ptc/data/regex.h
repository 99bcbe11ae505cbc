/* Searching a string for a regex or for another string. A regex value is its source; compiled ones are
 * cached. */
#pragma once

#include "worker/ptc/lisp.h"

/* Fails with `kind` if `source`, a string or a regex, does not compile. */
Term regex_new(Lisp *lisp, Term source, FaultKind kind);

/* Start with `(Search){.pattern = p, .text = t}`. Both must stay alive. */
typedef struct {
    Term pattern; /* A regex, or a string to be found as it is. */
    Str text;
    bool whole;        /* A match must be all of the text. */
    size_t from;       /* Where the next match may start. */
    size_t empty_from; /* The same for an empty one, so that those do not cut up a character. */
    size_t start, end; /* The bytes of the last match. */
    size_t group_count;
    const size_t *groups; /* These last until any other search is made. */
} Search;

bool search_next(Lisp *lisp, Search *search);

/* Group 0 is the match. `ptr` is NULL if the group does not exist or took no part. */
Str search_group(const Search *search, size_t group);

/* The match as a string, or with its groups in a vector if the pattern has any. */
Term search_result(Lisp *lisp, const Search *search);
