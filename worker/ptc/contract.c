/* How the signature checker reads a tenant's terms. */
#include "worker/ptc/contract.h"

#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"

enum { MISFITS_SHOWN = 5 };

static unsigned term_kind(const void *term)
{
    static const struct {
        int types;
        unsigned kind;
    } kinds[] = {
        {IS_NIL, FITS_NIL},     {IS_BOOLEAN, FITS_BOOL},  {IS_INTEGER, FITS_INT},
        {IS_FLOAT, FITS_FLOAT}, {IS_STRING, FITS_STRING}, {IS_KEYWORD, FITS_KEYWORD},
        {IS_VECTOR, FITS_LIST}, {IS_MAP, FITS_MAP},       {1 << TERM_INSTANT | 1 << TERM_DATE, FITS_DATETIME},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (term_is(*(const Term *)term, kinds[i].types))
            return kinds[i].kind;
    return FITS_OTHER;
}

static Str term_bytes(const void *string)
{
    return term_str(*(const Term *)string);
}

static void term_each(const void *vector_or_map, ShapeVisit *visit, void *state)
{
    Term term = *(const Term *)vector_or_map;
    TreeWalk walk;
    for (size_t i = 0; term.type == TERM_VECTOR && i < term.len; i++) {
        Term item = vector_at(term, i);
        visit(state, STR(""), &item);
    }
    tree_walk(&walk, term.type == TERM_MAP ? term : term_nil());
    for (const Pair *pair; (pair = tree_next(&walk));)
        visit(state, term_is(pair->key, IS_NAME) ? term_str(pair->key) : STR(""), &pair->value);
}

static const ShapeAccess term_access = {term_kind, term_bytes, term_each};

bool contract_fits(Lisp *lisp, const Shape *shape, Term term)
{
    Misfits found;
    return signature_check(&lisp->arena, shape, &term_access, &term, &found);
}

void contract_check(Lisp *lisp, FaultKind kind, const char *subject, const Shape *shape, Term term)
{
    static const char problems[][32] = {
        [MISFIT_NOT_OBJECT] = "should be",
        [MISFIT_MISSING] = "is missing, and should be",
        [MISFIT_MISMATCH] = "should be",
        [MISFIT_AMBIGUOUS] = "has two keys, and should be one",
    };
    Misfits found;
    if (signature_check(&lisp->arena, shape, &term_access, &term, &found))
        return;
    Buf message = {.budget = lisp->budget};
    for (const Misfit *at = found.at; at < found.at + min_size(found.count, MISFITS_SHOWN); at++)
        buf_printf(&message, "%s%s%.*s %s %.*s; ", subject, at->path.len ? "." : "", STR_ARG(at->path),
                   problems[at->kind], STR_ARG(at->expected));
    lisp_fail(lisp, kind, "%.*sgot %s", (int)message.len, message.ptr, fault_show(lisp, term));
}
