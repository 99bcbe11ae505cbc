/* An evaluator's start, its turns and its limits. Runs in the worker, on a tenant's program. */
#include "worker/ptc/lisp.h"

#include "lib/utf8.h"
#include "worker/ptc/data/vector.h"

#include <sys/mman.h>

enum { PRINT_OVERHEAD_BYTES = 16 };

#define PRINTS_MAX_BYTES MIB

/* Of 8 MB. The rest is for libraries, and for the nesting of one function's source, which is not checked. */
#define C_STACK_MAX_BYTES (6 * MIB)

void lisp_init(Lisp *lisp, Budget *budget, const LispHooks *hooks)
{
    Term map = term_of(TERM_MAP);
    Term vector = term_of(TERM_VECTOR);
    *lisp = (Lisp){
        .c_stack_floor = (uintptr_t)__builtin_frame_address(0) - C_STACK_MAX_BYTES,
        .budget = budget,
        .heap.budget = budget,
        .arena.budget = budget,
        .hooks = hooks,
        .roots = {.context = map,
                  .tools = map,
                  .names = map,
                  .globals = vector,
                  .constants = vector,
                  .prints = vector},
    };
    budget->owner = lisp;
}

/* Like the C stack, this has a fixed size, takes memory only as it is used, and is outside the budget. */
void lisp_make_stack(Lisp *lisp)
{
    size_t bytes = MIB + min_size(lisp->budget->limit_bytes / 16, 32 * MIB);
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        budget_exhaust(lisp->budget, BUDGET_NO_MEMORY);
    lisp->top = lisp->stack = room;
    lisp->stack_end = lisp->stack + bytes / sizeof(Term);
}

void lisp_end_turn(Lisp *lisp, Term result)
{
    Term *history = lisp->roots.history;
    memmove(history + 1, history, (HISTORY_COUNT - 1) * sizeof *history);
    history[0] = result;
    lisp->top = lisp->stack;
    lisp->at = (Place){0};
    lisp->within = NULL;
}

void lisp_print(Lisp *lisp, Str line)
{
    lisp_work(lisp, min_size(line.len, PRINT_MAX_CHARACTERS) / 8);
    if (lisp->printed_bytes > PRINTS_MAX_BYTES)
        return;
    line = utf8_prefix(line, PRINT_MAX_CHARACTERS);
    lisp->printed_bytes += line.len + PRINT_OVERHEAD_BYTES;
    if (lisp->printed_bytes > PRINTS_MAX_BYTES)
        line = STR("(later prints were dropped)");
    vector_add(lisp, &lisp->roots.prints, term_string(lisp, line));
}

void lisp_report_work(Lisp *lisp)
{
    budget_work(lisp->budget, (size_t)(lisp->steps - lisp->steps_reported));
    lisp->steps_reported = lisp->steps;
    if (lisp->steps > STEPS_MAX)
        lisp_fail(lisp, FAULT_STEPS, "the program took more than %d steps", STEPS_MAX);
}

void lisp_overflow(Lisp *lisp)
{
    lisp_fail_hinting(lisp, FAULT_MEMORY, "check the base case, or use loop and recur, which need no stack",
                      "calls or data are nested too deeply");
}
