/* Writes that miss a key which a read would have found, as `:amount` misses "amount" in a row from JSON. */
#pragma once

#include "worker/ptc/data/term.h"
#include "worker/ptc/fault.h"

enum { NEAR_KEYS_MAX = 8 };

typedef struct {
    Place place;
    Str name; /* Of the keyword that was written. */
    const char *advice;
} NearKey;

typedef struct {
    NearKey at[NEAR_KEYS_MAX];
    size_t count;
    const NearKey *blamed; /* The likely cause, if a value turns out to be wrong now. */
} NearKeys;

/* For a write whose exact `key` is not in `map`. NULL if no read finds it either, or if the list is full. */
const NearKey *near_key_note(Lisp *lisp, Term map, Term key);

/* The first that was noted for a keyword of this name, or NULL. */
const NearKey *near_key_named(const Lisp *lisp, Str name);
