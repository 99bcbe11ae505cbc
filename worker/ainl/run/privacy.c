/*
 * Which steps a trace must not show the values of. Runs in the worker. This keeps `_` values out of traces by
 * accident; a step that merely handles a copy of one is not followed.
 */
#include "worker/ainl/run/internal.h"

typedef struct {
    const Program *program;
    bool reads_private, names_private_key;
} Search;

/* The engine's own variables are not private, and nor is `_`, where compact calls put results that nobody
 * named. */
static bool is_private(const Program *program, Slot slot)
{
    Str name = slot != SLOT_NONE && slot >= SLOT_RESERVED_COUNT ? names_at(program->names, slot) : STR("");
    return name.len > 1 && name.ptr[0] == '_';
}

static bool is_private_path(Str path)
{
    return str_starts(path, "_") || memmem(path.ptr, path.len, "._", 2);
}

static void look_at(const Operand *operand, void *state)
{
    Search *search = state;
    bool is_variable = operand->kind == OPERAND_WORD || operand->kind == OPERAND_VARIABLE;
    budget_work(search->program->heap->budget, 1 + operand->text.len / 16);
    if (is_variable && str_starts(names_at(search->program->names, operand->slot), "_"))
        search->reads_private |= is_private(search->program, operand->slot);
    else if (operand->kind != OPERAND_CALL)
        search->names_private_key |= is_private_path(operand_plain(operand));
}

Privacy step_privacy(const Program *program, const Step *step)
{
    Search search = {.program = program};
    call_walk(&step->call, look_at, &search);
    bool writes_private = is_private(program, step->out);
    bool leaves_worker = step->use.adapter.len && !step->call.builtin;
    bool derives = !leaves_worker && (search.reads_private || search.names_private_key);
    return (Privacy){writes_private || search.names_private_key, writes_private || derives};
}
