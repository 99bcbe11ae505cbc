/* Guessing what an unknown name was meant to be. Runs once, as a tenant's program fails. */
#include "worker/ptc/check/suggest.h"

#include "lib/distance.h"
#include "lib/words.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/components/environment.h"

enum { TOOLS_LISTED_MAX_BYTES = 2000 };

/* Clojure that this language leaves out. */
static const struct {
    const char *names, *advice;
} absent[] = {
    {"atom swap! reset! deref volatile! vswap! set! while transient",
     "nothing can be changed in place: carry the state through reduce, or loop and recur"},
    {"try catch finally throw ex-info assert",
     "nothing can be caught: test the value first, and stop with (fail reason)"},
    {"ns require use import", "leave it out: str/, set/ and walk/ names work without it"},
    {"defmacro eval read-string",
     "there are no macros and no eval: use functions, and json/parse-string for text"},
    {"slurp spit read-line", "there is no I/O: read data/name, and call (tool/name {...})"},
    {"rand rand-int rand-nth shuffle", "there is no randomness: pick by index or by a sort key"},
    {"lazy-seq transduce sequence eduction", "sequences are eager: chain map and filter with ->>"},
    {"data ctx context", "read one key of the context as data/name"},
};

typedef struct {
    Lisp *lisp;
    Str unknown, best;
    size_t distance; /* A better name is nearer than this. */
} Guess;

static void consider(Guess *guess, Str name)
{
    size_t distance = distance_within(guess->unknown, name, guess->distance);
    lisp_work(guess->lisp, DISTANCE_WORD_MAX_BYTES);
    if (distance < guess->distance)
        *guess = (Guess){guess->lisp, guess->unknown, name, distance};
}

static void consider_definitions(Guess *guess, const Component *component, bool with_private)
{
    for (size_t i = 0; i < component->definition_count; i++)
        if (with_private || component->definitions[i].kind != DEFINES_PRIVATE)
            consider(guess, component->definitions[i].name);
}

/* False unless the name is in an attached namespace. */
static bool suggest_export(Lisp *lisp, Str unknown, Buf *hint)
{
    Str space = str_cut(&unknown, '/');
    const Component *component = lisp->environment ? environment_namespace(lisp->environment, space) : NULL;
    Guess guess = {lisp, unknown, .distance = 3};
    if (!component || unknown.len == 0)
        return false;
    consider_definitions(&guess, component, false);
    if (guess.best.len)
        buf_printf(hint, "did you mean %.*s/%.*s?", STR_ARG(space), STR_ARG(guess.best));
    else
        buf_printf(hint, "(dir \"%.*s\") lists its exports", STR_ARG(space));
    return true;
}

static Str nearest_name(Checker *checker, Str unknown)
{
    Guess guess = {checker->lisp, unknown, .distance = 1 + min_size((unknown.len + 1) / 3, 3)};
    TreeWalk walk;
    for (const Local *local = checker->locals; local; local = local->earlier)
        consider(&guess, local->name);
    if (checker->compiled)
        consider_definitions(&guess, checker->compiled->definition->component, true);
    tree_walk(&walk, checker->compiled ? term_nil() : checker->lisp->roots.names);
    for (const Pair *pair; (pair = tree_next(&walk));)
        if (pair->value.integer % 2)
            consider(&guess, term_str(pair->key));
    for (size_t i = 0; library_usage(i); i++)
        consider(&guess, str_from(library_usage(i)->name));
    return guess.best;
}

static const char *kept(Lisp *lisp, const Buf *hint)
{
    return hint->len ? arena_copy(&lisp->arena, buf_str(hint)).ptr : NULL;
}

static Str without_namespace(Str name)
{
    Str rest = name;
    str_cut(&rest, '/');
    return rest.len ? rest : name;
}

const char *suggest_name(Checker *checker, Str unknown)
{
    Lisp *lisp = checker->lisp;
    AUTO_BUF Buf hint = {.budget = lisp->budget};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (text_among(unknown, absent[i].names))
            return absent[i].advice;
    if (suggest_export(lisp, unknown, &hint))
        return kept(lisp, &hint);
    Str bare = without_namespace(unknown);
    Term name = term_string(lisp, bare);
    Str nearest = nearest_name(checker, library_unprefixed(unknown));
    if (tree_find_flexibly(lisp, lisp->roots.context, name))
        buf_printf(&hint, "did you mean data/%.*s?", STR_ARG(bare));
    else if (tree_find_flexibly(lisp, lisp->roots.tools, name))
        buf_printf(&hint, "did you mean tool/%.*s?", STR_ARG(bare));
    else if (str_starts(unknown, "ctx/") || str_starts(unknown, "context/"))
        buf_printf(&hint, "did you mean data/%.*s? The context has no such key, though", STR_ARG(bare));
    else if (nearest.len)
        buf_printf(&hint, "did you mean %.*s?", STR_ARG(nearest));
    return kept(lisp, &hint);
}

const char *suggest_tools(Lisp *lisp)
{
    AUTO_BUF Buf hint = {.budget = lisp->budget};
    TreeWalk walk;
    tree_walk(&walk, lisp->roots.tools);
    for (const Pair *pair; hint.len < TOOLS_LISTED_MAX_BYTES && (pair = tree_next(&walk));)
        buf_printf(&hint, "%s tool/%.*s", hint.len ? "," : "the tools are", STR_ARG(term_str(pair->key)));
    return kept(lisp, &hint);
}
