/* Questions about a tenant's values. None of these fails on a value of another type, unless it must look
 * inside. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/data/arithmetic.h"
#include "worker/ptc/data/chars.h"

#include <math.h>

enum { IS_FALSY = IS_NIL | IS_FALSE, IS_INDEXED = IS_VECTOR | IS_STRING };

static Term has_type(Lisp *lisp, Args args)
{
    (void)lisp;
    return term_bool(term_is(args.at[0], args.variant));
}

static Term lacks_type(Lisp *lisp, Args args)
{
    (void)lisp;
    return term_bool(!term_is(args.at[0], args.variant));
}

enum { NEGATIVE = 1, ZERO = 2, POSITIVE = 4, WHOLE = 16 };

static Term has_sign(Lisp *lisp, Args args)
{
    return term_bool(term_is(args.at[0], args.variant & WHOLE ? IS_INTEGER : IS_NUMBER) &&
                     args.variant >> (1 + arithmetic_order(lisp, args.at[0], term_int(0))) & 1);
}

static Term has_parity(Lisp *lisp, Args args)
{
    Term number = args.at[0];
    if (number.type == TERM_BIG)
        number = arithmetic_combine(lisp, OPERATION_AND, number, term_int(1));
    if (number.type == TERM_INT)
        return term_bool((number.integer & 1) == args.variant);
    return term_bool(number.type == TERM_FLOAT && fabs(fmod(number.real, 2)) == args.variant);
}

static Term has_float_class(Lisp *lisp, Args args)
{
    (void)lisp;
    return term_bool(args.at[0].type == TERM_FLOAT && fpclassify(args.at[0].real) == args.variant);
}

static Term is_character(Lisp *lisp, Args args)
{
    Term given = args.at[0];
    return term_bool(given.type == TERM_STRING && given.len &&
                     chars_first_len(lisp, term_str(given)) == given.len);
}

static Term is_empty(Lisp *lisp, Args args)
{
    return term_bool(expect_type(lisp, args.at[0], IS_SEQUENCE, "a collection").len == 0);
}

static Term are_distinct(Lisp *lisp, Args args)
{
    return term_bool(tree_of(lisp, TERM_SET, args.at, args.count).len == args.count);
}

static Term contains(Lisp *lisp, Args args)
{
    Term collection = expect_type(lisp, args.at[0], IS_COLLECTION | IS_NIL, "a map, set or vector");
    if (collection.type == TERM_VECTOR)
        return term_bool(items_include(lisp, collection, args.at[1]));
    return term_bool(lookup_key(lisp, collection, args.at[1]).type != TERM_VACANT);
}

static Term type(Lisp *lisp, Args args)
{
    return args.at[0].type == TERM_NIL ? term_nil() : term_keyword(lisp, term_type_name(args.at[0]));
}

const Builtin predicate_builtins[] = {
    {{"not", 1, 1, "x", "Whether x is nil or false."}, has_type, IS_FALSY},
    {{"boolean", 1, 1, "x", "Whether x is neither nil nor false."}, lacks_type, IS_FALSY},
    {{"nil?", 1, 1, "x", "Whether x is nil."}, has_type, IS_NIL},
    {{"some?", 1, 1, "x", "Whether x is not nil."}, lacks_type, IS_NIL},
    {{"any?", 1, 1, "x", "Always true. some searches a collection."}, lacks_type, 0},
    {{"true?", 1, 1, "x", "Whether x is true itself."}, has_type, IS_TRUE},
    {{"false?", 1, 1, "x", "Whether x is false itself."}, has_type, IS_FALSE},
    {{"boolean?", 1, 1, "x", "Whether x is true or false."}, has_type, IS_BOOLEAN},
    {{"number?", 1, 1, "x", "Whether x is a number."}, has_type, IS_NUMBER},
    {{"int?", 1, 1, "x", "Whether x is an integer."}, has_type, IS_INTEGER},
    {{"integer?", 1, 1, "x", "Whether x is an integer."}, has_type, IS_INTEGER},
    {{"rational?", 1, 1, "x", "Whether x is an integer."}, has_type, IS_INTEGER},
    {{"float?", 1, 1, "x", "Whether x is a float."}, has_type, IS_FLOAT},
    {{"double?", 1, 1, "x", "Whether x is a float."}, has_type, IS_FLOAT},
    {{"ratio?", 1, 1, "x", "Always false."}, has_type, 0},
    {{"decimal?", 1, 1, "x", "Always false."}, has_type, 0},
    {{"symbol?", 1, 1, "x", "Always false."}, has_type, 0},
    {{"sorted?", 1, 1, "x", "Always false."}, has_type, 0},
    {{"map-entry?", 1, 1, "x", "Always false: an entry is a vector."}, has_type, 0},
    {{"string?", 1, 1, "x", "Whether x is a string."}, has_type, IS_STRING},
    {{"keyword?", 1, 1, "x", "Whether x is a keyword."}, has_type, IS_KEYWORD},
    {{"regex?", 1, 1, "x", "Whether x is a regex."}, has_type, IS_REGEX},
    {{"vector?", 1, 1, "x", "Whether x is a vector."}, has_type, IS_VECTOR},
    {{"list?", 1, 1, "x", "Whether x is a vector, as every list is."}, has_type, IS_VECTOR},
    {{"seq?", 1, 1, "x", "Whether x is a vector, as every sequence is."}, has_type, IS_VECTOR},
    {{"sequential?", 1, 1, "x", "Whether x is a vector."}, has_type, IS_VECTOR},
    {{"map?", 1, 1, "x", "Whether x is a map."}, has_type, IS_MAP},
    {{"set?", 1, 1, "x", "Whether x is a set."}, has_type, IS_SET},
    {{"coll?", 1, 1, "x", "Whether x is a vector, map or set."}, has_type, IS_COLLECTION},
    {{"associative?", 1, 1, "x", "Whether x is a vector or a map."}, has_type, IS_VECTOR | IS_MAP},
    {{"counted?", 1, 1, "x", "Whether x is a collection or a string."}, has_type, IS_COLLECTION | IS_STRING},
    {{"indexed?", 1, 1, "x", "Whether x is a vector or a string."}, has_type, IS_INDEXED},
    {{"reversible?", 1, 1, "x", "Whether x is a vector or a string."}, has_type, IS_INDEXED},
    {{"seqable?", 1, 1, "x", "Whether x is a collection, a string or nil."}, has_type, IS_SEQUENCE},
    {{"fn?", 1, 1, "x", "Whether x is a function."}, has_type, IS_FUNCTION},
    {{"ifn?", 1, 1, "x", "Whether x can be called."}, has_type, IS_CALLABLE},
    {{"reduced?", 1, 1, "x", "Whether x came from reduced."}, has_type, 1 << TERM_REDUCED},
    {{"zero?", 1, 1, "x", "Whether x is a number that is zero."}, has_sign, ZERO},
    {{"pos?", 1, 1, "x", "Whether x is a number above zero."}, has_sign, POSITIVE},
    {{"neg?", 1, 1, "x", "Whether x is a number below zero."}, has_sign, NEGATIVE},
    {{"nat-int?", 1, 1, "x", "Whether x is an integer, zero or more."}, has_sign, WHOLE | ZERO | POSITIVE},
    {{"pos-int?", 1, 1, "x", "Whether x is an integer above zero."}, has_sign, WHOLE | POSITIVE},
    {{"neg-int?", 1, 1, "x", "Whether x is an integer below zero."}, has_sign, WHOLE | NEGATIVE},
    {{"even?", 1, 1, "x", "Whether x is an even number."}, has_parity, 0},
    {{"odd?", 1, 1, "x", "Whether x is an odd number."}, has_parity, 1},
    {{"NaN?", 1, 1, "x", "Whether x is ##NaN."}, has_float_class, FP_NAN},
    {{"infinite?", 1, 1, "x", "Whether x is ##Inf or ##-Inf."}, has_float_class, FP_INFINITE},
    {{"char?", 1, 1, "x", "Whether x is a string of one character."}, is_character, 0},
    {{"empty?", 1, 1, "coll", "Whether it has no items."}, is_empty, 0},
    {{"distinct?", 1, MANY, "x...", "Whether no two are the same."}, are_distinct, 0},
    {{"contains?", 2, 2, "coll x",
      "Whether x is a map's key, or in a set or vector. includes? searches text."},
     contains,
     0},
    {{"type", 1, 1, "x", "The type as a keyword, such as :number."}, type, 0},
    {.run = NULL},
};
