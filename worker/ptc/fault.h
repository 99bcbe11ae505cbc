/* How a program fails. None of these functions returns: see lisp.h. */
#pragma once

#include "lib/buf.h"
#include "worker/ptc/usage.h"

#include <stdnoreturn.h>

typedef enum {
    FAULT_NONE,

    /* Before anything runs. */
    FAULT_REQUEST,
    FAULT_PARSE,
    FAULT_FORM,
    FAULT_FORM_ARITY,
    FAULT_DUPLICATE_KEY,
    FAULT_PATTERN,
    FAULT_UNBOUND,
    FAULT_UNKNOWN_TOOL,
    FAULT_METHOD,
    FAULT_MANIFEST,
    FAULT_COMPONENT,
    FAULT_OVERRIDE,
    FAULT_CANDIDATE,

    /* While running. */
    FAULT_TYPE,
    FAULT_ARITHMETIC,
    FAULT_BUILTIN_ARITY,
    FAULT_FUNCTION_ARITY,
    FAULT_NOT_CALLABLE,
    FAULT_DESTRUCTURE,
    FAULT_RUNTIME,
    FAULT_TOOL_ARGUMENTS,
    FAULT_TOOL,
    FAULT_PMAP,
    FAULT_PCALLS,
    FAULT_JAVA_TYPE,
    FAULT_JAVA_DOMAIN,
    FAULT_FAIL,
    FAULT_VALIDATION,
    FAULT_CONTRACT,
    FAULT_KERNEL,
    FAULT_EVIDENCE,
    FAULT_RESULT_SIZE,

    /* Limits, which keep their kind inside pmap and pcalls. */
    FAULT_TIMEOUT,
    FAULT_INSPECT_ONLY,
    FAULT_MEMORY,
    FAULT_STEPS,
} FaultKind;

/* Counted from 1, in characters. Zeros when a failure belongs to no part of the source. */
typedef struct {
    uint32_t line, column;
} Place;

/* The bits of `line` above these say which source it is in: 0 for the program, 1 for the first component. */
enum { PLACE_LINE_BITS = 22 };

static inline Place place_in_component(size_t position)
{
    return (Place){(uint32_t)(position + 1) << PLACE_LINE_BITS | 1, 1};
}

static inline uint32_t place_origin(Place place)
{
    return place.line >> PLACE_LINE_BITS;
}

static inline uint32_t place_line(Place place)
{
    return place.line % (1 << PLACE_LINE_BITS);
}

typedef struct {
    FaultKind kind;
    Place place;
    Str message, hint;
    Term value; /* Of FAULT_FAIL. */
} Fault;

/* "type_error" and so on. */
const char *fault_name(FaultKind kind);

/* FAULT_NONE if no kind has that name. */
FaultKind fault_named(Str name);

/* The hint shows the calls that `lisp->within` accepts, or gives the kind's usual advice. */
PRINTF_LIKE(3, 4) noreturn void lisp_fail(Lisp *lisp, FaultKind kind, const char *format, ...);
PRINTF_LIKE(4, 5)
noreturn void lisp_fail_hinting(Lisp *lisp, FaultKind kind, const char *hint, const char *format, ...);

/* `(fail reason)`. */
noreturn void lisp_give_up(Lisp *lisp, Term reason);

/* "expected WANTED, got VALUE", as a type error. */
noreturn void lisp_expected(Lisp *lisp, const char *wanted, Term got);

/* The start of the printed value, for a message. It lasts as long as the evaluator. */
const char *fault_show(Lisp *lisp, Term term);

/* Appends "(take n coll)", or several such between separators. */
void usage_write(Buf *out, const Usage *usage, const char *separator);

/* `lisp->within` was given a number of arguments that it does not take. */
noreturn void usage_refuse(Lisp *lisp, FaultKind kind, size_t count);
