/* Functions of functions, and the ways in which a tenant's program ends early. */
#include "worker/ptc/builtins/library.h"

static Term apply(Lisp *lisp, Args args)
{
    Term last = arg_items(lisp, args, args.count - 1);
    Term *base = lisp->top;
    lisp_hold_all(lisp, args.at, args.count - 1);
    if (last.len > lisp->stack_end - lisp->top)
        lisp_fail_hinting(lisp, FAULT_MEMORY, "use reduce, or join for strings",
                          "%u arguments are too many for one call", last.len);
    lisp_work(lisp, last.len);
    for (size_t i = 0; i < last.len; i++)
        lisp_hold(lisp, vector_at(last, i));
    return lisp_invoke(lisp, base);
}

static Term identity(Lisp *lisp, Args args)
{
    (void)lisp;
    return args.at[0];
}

static Term run_constantly(Lisp *lisp, Args held, Args args)
{
    (void)args;
    return identity(lisp, held);
}

static Term run_comp(Lisp *lisp, Args held, Args args)
{
    if (held.count == 0)
        return lisp_apply(lisp, builtin_term(library_find(STR("identity"))), args.at, args.count);
    Term value = lisp_apply(lisp, held.at[held.count - 1], args.at, args.count);
    for (size_t i = held.count - 1; i-- > 0;)
        value = lisp_call(lisp, held.at[i], value);
    return value;
}

static Term run_partial(Lisp *lisp, Args held, Args args)
{
    Term *base = lisp->top;
    lisp_hold_all(lisp, held.at, held.count);
    lisp_hold_all(lisp, args.at, args.count);
    return lisp_invoke(lisp, base);
}

static Term run_complement(Lisp *lisp, Args held, Args args)
{
    return term_bool(!term_truthy(run_partial(lisp, held, args)));
}

static Term run_fnil(Lisp *lisp, Args held, Args args)
{
    for (size_t i = 0; i < min_size(args.count, held.count - 1); i++)
        args.at[i] = args.at[i].type == TERM_NIL ? held.at[1 + i] : args.at[i];
    return lisp_apply(lisp, held.at[0], args.at, args.count);
}

static Term run_juxt(Lisp *lisp, Args held, Args args)
{
    Term *results = lisp_hold(lisp, term_of(TERM_VECTOR));
    for (size_t i = 0; i < held.count; i++)
        vector_add(lisp, results, lisp_apply(lisp, held.at[i], args.at, args.count));
    return *results;
}

/* The variant is the verdict that settles it. */
static Term run_tests(Lisp *lisp, Args held, Args args)
{
    Term verdict = term_nil();
    for (size_t i = 0; i < (size_t)held.count * args.count; i++) {
        verdict = lisp_call(lisp, held.at[i / args.count], args.at[i % args.count]);
        if (term_truthy(verdict) == held.variant)
            return held.variant ? verdict : term_bool(false);
    }
    return held.variant ? verdict : term_bool(true);
}

enum { CONSTANTLY, COMP, PARTIAL, COMPLEMENT, FNIL, JUXT, EVERY_PRED, SOME_FN };

static Term combine(Lisp *lisp, Args args)
{
    static const Combiner combiners[] = {
        [CONSTANTLY] = {run_constantly, 0}, [COMP] = {run_comp, 0},        [PARTIAL] = {run_partial, 0},
        [COMPLEMENT] = {run_complement, 0}, [FNIL] = {run_fnil, 0},        [JUXT] = {run_juxt, 0},
        [EVERY_PRED] = {run_tests, false},  [SOME_FN] = {run_tests, true},
    };
    Term combination = term_function(lisp, TERM_COMBINATION, &combiners[args.variant], args.count);
    memcpy(combination.block->items + 1, args.at, args.count * sizeof *args.at);
    return combination;
}

/* One branch of pmap or pcalls. They run in turn, but none sees another's definitions. */
static Term run_branch(Lisp *lisp, Args held, Args args)
{
    FaultKind outer = lisp->parallel;
    Term *globals = lisp_hold(lisp, lisp->roots.globals);
    lisp->parallel = (FaultKind)held.variant;
    Term result = lisp_apply(lisp, held.at[0], args.at, args.count);
    lisp->parallel = outer;
    lisp->roots.globals = lisp_release(lisp, globals);
    return result;
}

static Term pmap(Lisp *lisp, Args args)
{
    static const Combiner branch = {run_branch, FAULT_PMAP};
    Term function = expect_function(lisp, args.at[0]);
    args.at[0] = term_function(lisp, TERM_COMBINATION, &branch, 1);
    args.at[0].block->items[1] = function;
    return builtin_map(lisp, args);
}

static Term pcalls(Lisp *lisp, Args args)
{
    for (size_t i = 0; i < args.count; i++)
        args.at[i] = run_branch(lisp, (Args){args.at + i, 1, FAULT_PCALLS}, (Args){0});
    return vector_of(lisp, args.at, args.count);
}

/* The variant says whether it is a failure. */
static Term finish(Lisp *lisp, Args args)
{
    if (lisp->parallel)
        lisp_fail(lisp, lisp->parallel, "a branch of pmap or pcalls cannot end the program");
    (args.variant ? lisp_give_up : lisp->hooks->on_return)(lisp, args.at[0]);
    abort();
}

const Builtin function_builtins[] = {
    {{"apply", 2, MANY, "f x... coll", "Calls f with the items as its last arguments."}, apply, 0},
    {{"identity", 1, 1, "x", "x itself."}, identity, 0},
    {{"constantly", 1, 1, "x", "A function that always gives x."}, combine, CONSTANTLY},
    {{"comp", 0, MANY, "f...", "A function that applies these from right to left."}, combine, COMP},
    {{"partial", 1, MANY, "f x...", "f with its first arguments given."}, combine, PARTIAL},
    {{"complement", 1, 1, "f", "A function that negates f."}, combine, COMPLEMENT},
    {{"fnil", 2, 4, "f default...", "f with defaults for first arguments that are nil."}, combine, FNIL},
    {{"juxt", 1, MANY, "f...", "A function that gives a vector of each one's result."}, combine, JUXT},
    {{"every-pred", 1, MANY, "pred...", "A function that tests whether all pass."}, combine, EVERY_PRED},
    {{"some-fn", 1, MANY, "f...", "A function that gives the first truthy result."}, combine, SOME_FN},
    {{"pmap", 2, MANY, "f coll...",
      "As map, but a def inside is discarded, and return and fail are refused."},
     pmap,
     0},
    {{"pcalls", 0, MANY, "f...", "A vector of each function's result, under the rules of pmap."}, pcalls, 0},
    {{"return", 1, 1, "value", "Ends the whole program with the value."}, finish, false},
    {{"fail", 1, 1, "reason", "Ends the whole program as a failure."}, finish, true},
    {.run = NULL},
};
