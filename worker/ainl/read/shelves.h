/* Where an include is looked for: the request's modules, the tenant's stored ones, then the built-in ones. */
#pragma once

#include "lib/value.h"
#include "worker/ainl/read/limits.h"

typedef struct {
    Value sent;   /* A map from path to source, or null. */
    Value absent; /* Null, or a list of paths: the sender has files, and may have any other not sent. */
    Value (*stored)(void *owner, Str path); /* The source, or null. */
    void *owner;
} ModuleSources;

typedef struct {
    Heap *heap;
    const ModuleSources *sources;
    Value sent, absent, stored; /* Maps by tidied path. `stored` keeps each answer, null included. */
    bool is_exhausted;          /* The store would have had to be asked more often than it may be. */
} Shelves;

Shelves shelves_new(Heap *heap, const ModuleSources *sources);

/* Empty, or with its final slash. */
Str folder_of(Str path);

/* The keys of the result, in order: beside the including file, as written, and under modules/. */
Value candidate_paths(Heap *heap, Str including, Str path);

typedef struct {
    Value path, source; /* Null if there is no such module. */
    bool is_built_in;
} Module;

/* Each shelf is searched in full before the next. */
Module shelves_find(Shelves *shelves, Value candidates);
