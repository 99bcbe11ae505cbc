/*
 * The state of one PTC-Lisp evaluator, and the three rules that all of its code follows.
 *
 * Failure. The language cannot catch anything, and a worker serves one request. So a failure does not return:
 * it goes to the owner's `on_fault`, which replies and exits, as the budget's `on_spent` does.
 *
 * Work. Each loop reports steps with lisp_work or lisp_scan; each recursion over data calls lisp_descend.
 *
 * Garbage. It is collected only in lisp_tidy, and so in whatever calls a function or runs a node. A value
 * survives that if a builtin's arguments, a slot from lisp_hold or one of the `roots` reaches it. A loop that
 * replaces a value on each turn calls lisp_tidy too.
 */
#pragma once

#include "lib/arena.h"
#include "lib/buf.h"
#include "worker/ptc/data/term.h"
#include "worker/ptc/fault.h"
#include "worker/ptc/near_keys.h"

enum {
    STEPS_MAX = 500 * 1000 * 1000,
    NESTING_MAX = 1000, /* Of source, also once threading forms are written out. */
    HISTORY_COUNT = 3,
    REGEXES_KEPT = 32,
    BOOKMARKS_KEPT = 4,
};

/* What the evaluator needs from whoever runs it. The first two do not return. */
typedef struct {
    void (*on_return)(Lisp *lisp, Term value);
    void (*on_fault)(Lisp *lisp, const Fault *fault);
    Term (*call_tool)(Lisp *lisp, Str name, Term arguments);
    void (*attach)(Lisp *lisp); /* Attaches components, if there are any. Collects no garbage. */
} LispHooks;

typedef struct {
    Term context;   /* A map, read by `data/x`. */
    Term tools;     /* A map from each tool's name to the tool. */
    Term names;     /* A map from each global name met so far to what check/names.c knows of it. */
    Term globals;   /* A vector of the values of definitions. Putting an older one back undoes the newer. */
    Term constants; /* A vector of the values that compiled code holds. */
    Term prints;    /* A vector of strings. */
    Term history[HISTORY_COUNT];
    Term regexes[REGEXES_KEPT]; /* Those that are compiled at present. */
} Roots;

typedef struct {
    size_t index, offset; /* Characters or UTF-16 units, and bytes. */
} Waypoint;

/* What is known of a long string that was indexed, so that a loop over its indexes is linear. */
typedef struct {
    const Bytes *bytes; /* NULL after a collection, which may free it. */
    size_t len;
    bool in_units;
    Waypoint last; /* Where the last search stopped. */
    Buf passed;    /* An array of Waypoint, in order, a few dozen characters apart. */
} Bookmark;

struct Lisp {
    Term *top, *stack_end, *stack; /* Arguments, locals and held values. It never moves. */
    uintptr_t c_stack_floor;
    int64_t steps, steps_reported;
    Place at;            /* These two say where a failure happened. */
    const Usage *within; /* The builtin or special form in hand, or NULL. */
    Heap heap;
    Budget *budget;
    Arena arena; /* Source, forms and compiled code. */
    Roots roots;
    const LispHooks *hooks;
    FaultKind parallel; /* Inside pmap or pcalls, the kind that failures take; else FAULT_NONE. */
    uint32_t functions_made;
    size_t printed_bytes;
    Term comparator;                    /* Of the innermost sort, which holds it. */
    Bookmark bookmarks[BOOKMARKS_KEPT]; /* The latest used comes first. */
    NearKeys near_keys;
    struct Regexes *regexes;         /* Made by the first use. */
    struct Environment *environment; /* See environment_of. */
    bool has_defined,
        has_read_history; /* In this turn: has checked or run a def; has read `*1` or its like. */
    bool has_asked_for_environment;
    bool assumes_tools;        /* Any tool may be named, since none can be called. */
    bool refuses_missing_data; /* As in a mission. */
};

/* Makes `lisp` the budget's `owner`. The caller sets its `on_spent`, which must not return. */
void lisp_init(Lisp *lisp, Budget *budget, const LispHooks *hooks);

/* Call it once the budget's limit is final, and before anything is compiled. */
void lisp_make_stack(Lisp *lisp);

/* Makes `result` the value of `*1`, and forgets the calls that a `return` left unfinished. */
void lisp_end_turn(Lisp *lisp, Term result);

/* Adds an entry to the prints. */
void lisp_print(Lisp *lisp, Str line);

enum { PRINT_MAX_CHARACTERS = 2000, STEPS_BETWEEN_REPORTS = 2048 };

void lisp_report_work(Lisp *lisp);
void lisp_collect(Lisp *lisp);
noreturn void lisp_overflow(Lisp *lisp);

static inline void lisp_work(Lisp *lisp, size_t steps)
{
    lisp->steps += (int64_t)steps;
    if (lisp->steps - lisp->steps_reported > STEPS_BETWEEN_REPORTS)
        lisp_report_work(lisp);
}

static inline void lisp_scan(Lisp *lisp, size_t bytes)
{
    lisp_work(lisp, 1 + bytes / 64);
}

static inline void lisp_descend(Lisp *lisp)
{
    if ((uintptr_t)__builtin_frame_address(0) < lisp->c_stack_floor)
        lisp_overflow(lisp);
    lisp_work(lisp, 1);
}

/* Lengths are kept in 32 bits, however much memory the operator grants. */
static inline void lisp_check_length(Lisp *lisp, size_t length)
{
    if (length > INT32_MAX)
        budget_exhaust(lisp->budget, BUDGET_NO_MEMORY);
}

static inline void lisp_tidy(Lisp *lisp)
{
    if (heap_wants_sweep(&lisp->heap))
        lisp_collect(lisp);
}

/* A slot that keeps its value alive until the builtin returns, or until it or an earlier one is released. */
static inline Term *lisp_hold(Lisp *lisp, Term term)
{
    if (lisp->top == lisp->stack_end)
        lisp_overflow(lisp);
    *lisp->top = term;
    return lisp->top++;
}

static inline Term lisp_release(Lisp *lisp, Term *slot)
{
    lisp->top = slot;
    return *slot;
}
