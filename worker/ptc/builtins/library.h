/* The builtins' table, and the checked readers of their arguments. A wrong argument is a type error. */
#pragma once

#include "worker/ptc/data/items.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/run/call.h"

/* Each table ends with an empty row. A row's number of arguments is checked before it is run. */
extern const Builtin number_builtins[], predicate_builtins[], build_builtins[], pick_builtins[],
    transform_builtins[], partition_builtins[], sort_builtins[], aggregate_builtins[], map_builtins[],
    set_builtins[], walk_builtins[], function_builtins[], string_builtins[], search_builtins[],
    parse_builtins[], format_builtins[], describe_builtins[], introspection_builtins[],
    java_number_builtins[], java_string_builtins[], java_time_builtins[], kernel_builtins[];

/* Whether it is one of the table's rows. */
bool library_has(const Builtin *table, const Builtin *builtin);

/* NULL if there is none. */
const Builtin *library_find(Str name);

/* Without a prefix such as `str/` that is only another way to write the name. */
Str library_unprefixed(Str name);

/* What the name, perhaps with such a prefix, stands for. Vacant if it is not a builtin. */
Term library_value(Lisp *lisp, Str name);

/* Of builtin number `index`, or of a special form after those; NULL after the last. */
const Usage *library_usage(size_t index);

/* Whether a bare symbol given to it is a name to look up, as in `(doc map)`. */
bool library_takes_reference(const Builtin *builtin);

static inline Term builtin_term(const Builtin *builtin)
{
    return (Term){.type = TERM_BUILTIN, .builtin = builtin};
}

/* `wanted` names the `types`: "a map". */
static inline Term expect_type(Lisp *lisp, Term term, int types, const char *wanted)
{
    if (!term_is(term, types))
        lisp_expected(lisp, wanted, term);
    return term;
}

static inline Term expect_function(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, IS_CALLABLE, "a function");
}

static inline Term expect_string(Lisp *lisp, Term term)
{
    return expect_type(lisp, term, IS_STRING, "a string");
}

static inline Str expect_str(Lisp *lisp, Term term)
{
    return term_str(expect_string(lisp, term));
}

/* Nil becomes an empty map. */
Term expect_map(Lisp *lisp, Term term);

/* Any number, since `/` gives floats. A fraction is dropped, and what is beyond 64 bits gives the nearest. */
int64_t expect_index(Lisp *lisp, Term term);

/* The same, but a fraction is rounded up, and a negative number is 0. */
size_t expect_count(Lisp *lisp, Term term);

/* Nil if there are fewer arguments. */
static inline Term arg_or_nil(Args args, size_t index)
{
    return index < args.count ? args.at[index] : term_nil();
}

/* The items of a collection. They take its slot, and so stay alive. */
static inline Term arg_items(Lisp *lisp, Args args, size_t index)
{
    return args.at[index] = items_of(lisp, args.at[index]);
}

/* The same, but only for `types`: a program must not rely on the order of a map or a set. */
Term arg_ordered(Lisp *lisp, Args args, size_t index, int types);

/* Makes vectors of the arguments from `first` on, and gives the least length. Endless ones are cut to it. */
size_t args_in_step(Lisp *lisp, Args args, size_t first);

/* Applies the key of a `-by` function: a function, a key or a path. */
Term key_of(Lisp *lisp, Term key, Term item);
Term expect_key(Lisp *lisp, Term key);

/* As `get` and `get-in`, but vacant if it is not there (maps.c). */
Term lookup_key(Lisp *lisp, Term collection, Term key);
Term lookup_path(Lisp *lisp, Term collection, Term path);

/* `(map f coll...)` (transform.c). */
BuiltinRun builtin_map;

/* A string of the buffer's bytes, which it frees. */
Term string_from(Lisp *lisp, Buf *text);

/* Adds a keyword's entry to a map that is being built. */
static inline void record_put(Lisp *lisp, Term *map, const char *key, Term value)
{
    tree_add(lisp, map, term_keyword(lisp, key), value);
}

static inline Term nil_if_empty(Term collection)
{
    return collection.len ? collection : term_nil();
}

static inline Term or_else(Term perhaps_vacant, Term otherwise)
{
    return perhaps_vacant.type == TERM_VACANT ? otherwise : perhaps_vacant;
}
