/* The inputs that a workflow seems to want, for whoever is to call it. Runs in the worker. */
#include "worker/ainl/emit/emit.h"

typedef struct {
    Buf *out;
    const Program *program;
    const Step *step;
    bool *is_accounted; /* For each slot: a step assigns it, or it has its hint. */
} Survey;

static void emit_hint(Buf *out, Str name, Str type, const char *source)
{
    emit_object(out, NULL);
    emit_str(out, "name", name);
    emit_str(out, "type", type);
    emit_text(out, "source", source);
    emit_object_end(out);
}

/* `Set name $name`, which is also what a compact `in:` becomes. */
static bool admits_input(const Step *step)
{
    return step->op == OP_SET && step->call.args->kind == OPERAND_VARIABLE &&
           step->call.args->slot == step->out;
}

/* Among an adapter's arguments, a bare word is as likely to be text. */
static bool may_be_input(const Step *step, const Operand *operand)
{
    bool is_for_adapter = step->use.adapter.len && !str_is(step->use.adapter, "core");
    return operand->kind == OPERAND_VARIABLE || (!is_for_adapter && operand_is_bare_name(operand));
}

static void infer(const Operand *operand, void *state)
{
    const Survey *survey = state;
    if (!may_be_input(survey->step, operand) || operand->slot < SLOT_RESERVED_COUNT ||
        survey->is_accounted[operand->slot])
        return;
    survey->is_accounted[operand->slot] = true;
    Str name = names_at(survey->program->names, operand->slot);
    if (!map_find(survey->program->hints, name))
        emit_hint(survey->out, name, STR("any"), "inferred");
}

void emit_frame_hints(Buf *out, Program *program)
{
    Survey survey = {out, program,
                     .is_accounted = arena_alloc(&program->arena, map_len(program->names), sizeof(bool))};
    emit_list(out, "frame_hints");
    for (size_t i = 0; i < map_len(program->hints); i++) {
        Entry hint = map_at(program->hints, i);
        emit_hint(out, value_str(hint.key), value_str(hint.value), "comment");
    }
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        if (step->out != SLOT_NONE && !admits_input(step))
            survey.is_accounted[step->out] = true;
    while ((survey.step = program_next_step(program, survey.step)))
        if (!survey.step->label->unit->is_built_in)
            call_walk(&survey.step->call, infer, &survey);
    emit_list_end(out);
}
