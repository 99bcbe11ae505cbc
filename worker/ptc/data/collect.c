/* The garbage collector's marking. A program can nest its data without limit, so this does not recurse. */
#include "worker/ptc/lisp.h"

static void mark(Buf *pending, const Term *terms, size_t count)
{
    for (const Term *term = terms; term < terms + count; term++) {
        if (term->type < TERM_BIG || !term->object || term->object->marked)
            continue;
        term->object->marked = true;
        if (term->object->kind != KIND_BYTES)
            buf_add_bytes(pending, term, sizeof *term);
    }
}

void lisp_collect(Lisp *lisp)
{
    AUTO_BUF Buf pending = {.budget = lisp->budget};
    const union {
        Roots named;
        Term all[sizeof(Roots) / sizeof(Term)];
    } roots = {lisp->roots};
    mark(&pending, roots.all, COUNT_OF(roots.all));
    mark(&pending, lisp->stack, (size_t)(lisp->top - lisp->stack));
    while (pending.len) {
        pending.len -= sizeof(Term);
        const Block *block = ((const Term *)(pending.ptr + pending.len))->block;
        mark(&pending, block->items, block->count);
    }
    heap_sweep(&lisp->heap);
    for (size_t i = 0; i < BOOKMARKS_KEPT; i++)
        lisp->bookmarks[i].bytes = NULL;
    budget_check_clock(lisp->budget);
}
