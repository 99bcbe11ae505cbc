/*
 * The names that a trajectory's row gives, so that a reader can follow a value without parsing AINL. Runs in
 * the worker. It shows names and never values, so nothing here is masked.
 */
#include "worker/ainl/run/internal.h"

typedef struct {
    const Run *run;
    Value reads, changes; /* Maps, for their keys. */
} Names;

static void add_name(const Run *run, Value names, Slot slot)
{
    if (slot != SLOT_NONE)
        map_set(run->context.heap, names, map_at(run->frame.names, slot).key, value_null());
}

static void note_operand(const Operand *operand, void *state)
{
    const Names *names = state;
    const Run *run = names->run;
    if (operand->kind == OPERAND_CALL)
        add_name(run, names->changes, call_changed_slot(&operand->call));
    else if (operand->kind == OPERAND_VARIABLE ||
             (operand->kind == OPERAND_WORD &&
              (frame_has(&run->frame, operand->slot) || program_is_private(run->program, operand->slot))))
        add_name(run, names->reads, operand->slot);
}

static Names names_of(const Run *run, const Step *step)
{
    Names names = {run, value_map(run->context.heap, 0), value_map(run->context.heap, 0)};
    add_name(run, names.changes, call_changed_slot(&step->call));
    call_walk(&step->call, note_operand, &names);
    return names;
}

static void emit_loop(Buf *out, const Run *run, const Step *loop)
{
    emit_object(out, NULL);
    emit_str(out, "item", names_at(run->frame.names, loop->out));
    emit_keys(out, "reads", names_of(run, loop).reads);
    emit_int(out, "lineno", loop->line->number);
    if (!str_equal(loop->line->file, run->program->main.path))
        emit_str(out, "file", loop->line->file);
    emit_object_end(out);
}

static void emit_loops(Buf *out, const Run *run)
{
    size_t count = 0;
    context_work(&run->context, run_depth(run));
    for (size_t i = 0; i + 1 < run_depth(run); i++) {
        const Activation *below = run_activation(run, i);
        if (below->step->op != OP_LOOP || below->wait != WAIT_BODY)
            continue;
        if (count++ == 0)
            emit_list(out, "loops");
        emit_loop(out, run, below->step);
    }
    if (count)
        emit_list_end(out);
}

void emit_lineage(Buf *out, const Run *run, const Step *step)
{
    Names names = names_of(run, step);
    emit_keys(out, "reads", names.reads);
    if (map_len(names.changes))
        emit_keys(out, "changes", names.changes);
    emit_loops(out, run);
}
