/* Locals to slots. A closure copies the outer locals that it uses, which is safe because none ever changes.
 */
#include "worker/ptc/check/checker.h"

typedef struct {
    const Local *local;
    Node source; /* How the enclosing function reads it. */
} Capture;

uint32_t scope_reserve(Checker *checker)
{
    Scope *scope = checker->scope;
    scope->frame_slots = (uint32_t)max_size(scope->frame_slots, scope->next_slot + 1);
    return scope->next_slot++;
}

void scope_name(Checker *checker, Str name, uint32_t slot)
{
    Local *local = arena_alloc(&checker->lisp->arena, 1, sizeof *local);
    *local = (Local){checker->locals, name, checker->scope, slot};
    checker->locals = local;
}

const Local *scope_find(Checker *checker, Str name)
{
    const Local *local = checker->locals;
    for (; local && !str_equal(local->name, name); local = local->earlier)
        lisp_scan(checker->lisp, name.len);
    return local;
}

static Node reference_from(Lisp *lisp, Scope *scope, const Local *local)
{
    if (local->scope == scope)
        return (Node){.run = run_local, .slot = local->slot};
    size_t count = scope->captured.len / sizeof(Capture);
    uint32_t slot = 0;
    while (slot < count && ((const Capture *)scope->captured.ptr)[slot].local != local)
        slot++;
    lisp_work(lisp, slot);
    if (slot == count)
        buf_add_bytes(&scope->captured, &(Capture){local, reference_from(lisp, scope->outer, local)},
                      sizeof(Capture));
    return (Node){.run = run_captured, .slot = slot};
}

Node scope_reference(Checker *checker, const Local *local)
{
    return reference_from(checker->lisp, checker->scope, local);
}

Node scope_close(Checker *checker, Function *function)
{
    Scope *scope = checker->scope;
    size_t count = scope->captured.len / sizeof(Capture);
    Node *sources = nodes_new(checker, count);
    for (size_t i = 0; i < count; i++)
        sources[i] = ((const Capture *)scope->captured.ptr)[i].source;
    buf_free(&scope->captured);
    function->frame_slots = scope->frame_slots;
    return (Node){.run = run_closure, .items = sources, .count = (uint32_t)count, .function = function};
}
