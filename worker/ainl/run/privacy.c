/*
 * Which steps a trace must not show the values of. Runs in the worker. This stops `_` values from reaching
 * a trace by accident; copies of them are not followed.
 */
#include "worker/ainl/run/internal.h"

typedef struct {
    const Program *program;
    bool reads_private;
    size_t keys_named, keys_stored; /* Private keys, and how many of them are only being given a value. */
} Search;

/* A value that is stored under a private key is masked there, so the rest of the dict may be shown. */
static void count_stored_keys(Search *search, const Call *call)
{
    bool is_put = str_is(call->name, "put");
    for (size_t i = is_put; (is_put || str_is(call->name, "obj")) && i < call->count; i += 2)
        search->keys_stored += operand_is_private_key(&call->args[i]);
}

static void look_at(const Operand *operand, void *state)
{
    Search *search = state;
    budget_work(search->program->heap->budget, 1 + operand->text.len / 16);
    search->keys_named += operand_is_private_key(operand);
    if (operand->kind == OPERAND_CALL)
        count_stored_keys(search, &operand->call);
    else if (operand->kind != OPERAND_CONSTANT)
        search->reads_private |= program_is_private(search->program, operand->slot);
}

Privacy step_privacy(const Program *program, const Step *step)
{
    Search search = {.program = program};
    count_stored_keys(&search, &step->call);
    call_walk(&step->call, look_at, &search);
    bool writes_private = program_is_private(program, step->out);
    bool leaves_worker = step->use.adapter.len && !step->call.builtin;
    bool derives = !leaves_worker && (search.reads_private || search.keys_named > search.keys_stored);
    return (Privacy){writes_private || search.keys_named, writes_private || derives};
}
