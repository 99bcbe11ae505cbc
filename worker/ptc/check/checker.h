/* What the checker's files share. */
#pragma once

#include "worker/ptc/check/check.h"

/* A function that is being checked. */
typedef struct Scope {
    struct Scope *outer;
    uint32_t next_slot, frame_slots;
    Buf captured; /* An array of Capture (scope.c). */
} Scope;

typedef struct Local {
    const struct Local *earlier;
    Str name;
    const Scope *scope;
    uint32_t slot;
} Local;

typedef struct {
    Lisp *lisp;
    Scope *scope;
    const Local *locals;
    int depth;
    struct Compiled *compiled; /* The component's definition in hand; NULL in a program. */
} Checker;

/* The loop or function that `recur` would repeat. A form that is not in tail position is given NULL. */
typedef struct {
    const Pattern *patterns;
    size_t count;
} Target;

/* A use of a special form. */
typedef struct {
    Checker *checker;
    const Usage *usage;
    Place place;
    const Form *args;
    size_t count;
    const Target *tail;
    int variant; /* From its row. */
} Syntax;

typedef struct {
    Usage usage;
    Node (*check)(const Syntax *syntax);
    int variant;
} Special;

/* Each table ends with an empty row. */
extern const Special binding_forms[], branch_forms[], sequence_forms[], threading_forms[];

/* Expressions (check.c). The locals that a form declares end with it. */
Node check_form(Checker *checker, const Form *form, const Target *tail);
Node check_body(Checker *checker, const Form *forms, size_t count, const Target *tail);
const Special *special_find(Str name);

/* Counts one more level of nesting, until the form in hand is done. */
void check_descend(Checker *checker, Place place);

PRINTF_LIKE(2, 3) noreturn void syntax_refuse(const Syntax *syntax, const char *format, ...);

/* Building nodes (check.c). */
Node *nodes_new(Checker *checker, size_t count);
Node node_constant(Checker *checker, Term value);
Node node_around(NodeRun *run, Place place, const Node *items, size_t count);
Node node_of(Checker *checker, NodeRun *run, Place place, const Node *items, size_t count); /* Copies them. */
Node node_calling(Checker *checker, const char *builtin, Place place, Node argument);
Node node_choosing(const Syntax *syntax, Node test, Node then, Node otherwise);

/* For a value of which only the truth is used. `(seq x)` then need not list a string's or a set's items. */
Node node_as_test(Node test);

/* Runs `body` with `value` in the slot. */
Node node_letting(Checker *checker, uint32_t slot, Node value, Node body);

/* Literals (literals.c). */
Node check_collection(Checker *checker, const Form *form);

/* A form as data, in which a list is a vector. */
Term form_quoted(Lisp *lisp, const Form *form);

/* Locals (scope.c). */
uint32_t scope_reserve(Checker *checker);
void scope_name(Checker *checker, Str name, uint32_t slot);
const Local *scope_find(Checker *checker, Str name);
Node scope_reference(Checker *checker, const Local *local);

/* Ends the function in hand, and returns the node that makes its closure. */
Node scope_close(Checker *checker, Function *function);

/* Other names (names.c). An operand of `or` may be unknown, and is then nil. */
Node check_symbol(Checker *checker, const Form *symbol, bool may_be_unknown);
bool name_is_defined(Checker *checker, Str name);

/* The slot of the definition. Later forms may use its name. */
uint32_t name_define(Checker *checker, Str name);

/* Components (exports.c). False if the symbol names no definition. Only a component's own hides a builtin. */
MUST_USE bool export_check(Checker *checker, const Form *symbol, bool is_builtin, Node *node);

/* Notes that the definition in hand, if there is one, names that capability. */
void export_reaches(Checker *checker, const char *prefix, Str name);

/* Patterns (patterns.c). These declare the names that they bind. */
Pattern check_pattern(Checker *checker, const Form *form, uint32_t slot);
uint32_t check_name(Checker *checker, const Form *form); /* Gives it a new slot. */
bool form_is_plain_name(const Form *form);

/* Functions (bindings.c). `self` is the name by which the body knows the function, or NULL. */
Node check_function(const Syntax *syntax, Str name, const Form *self, const Form *forms, size_t count);

/* A `let` node of a vector of bindings. The caller fills in its last item, the body. */
Node check_bindings(const Syntax *syntax, const Form *vector, Node **body);
