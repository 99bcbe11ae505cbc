/* One step as IR. read/ir_step.c explains the encoding. Runs in the worker. */
#include "worker/ainl/emit/emit.h"

typedef void OperandWriter(Buf *out, const char *key, const Operand *operand);

static void emit_plain(Buf *out, const char *key, const Operand *operand)
{
    if (operand->kind == OPERAND_CONSTANT)
        emit_value(out, key, operand->constant);
    else
        emit_str(out, key, operand->text);
}

static void emit_masked(Buf *out, const char *key, const Operand *operand)
{
    (void)operand;
    emit_text(out, key, JSON_MASK);
}

/* Whether its plain text would be read back as something else. */
static bool needs_written(const Operand *operand)
{
    return operand->text.ptr && (operand->kind >= OPERAND_CONSTANT || str_starts(operand->text, "("));
}

static void emit_written(Buf *out, const char *key, const Operand *operand)
{
    if (needs_written(operand) || !key)
        emit_str(out, key, needs_written(operand) ? operand->text : (Str){0});
}

static bool is_dotted_call(const Step *step)
{
    return step->op == OP_R && step->use.adapter.len < step->names[0].len;
}

static void emit_operands(Buf *out, const Step *step, OperandWriter *emit_operand)
{
    for (const Field *field = ops[step->op].fields; field->name; field++)
        if (field->kind == FIELD_OPERAND)
            emit_operand(out, field->name, &step->call.args[field->index]);
    if (step->op != OP_R && step->op != OP_X)
        return;
    bool has_target = is_dotted_call(step) && step->call.count;
    if (has_target)
        emit_operand(out, "target", step->call.args);
    emit_list(out, "args");
    for (size_t i = has_target; i < step->call.count; i++)
        emit_operand(out, NULL, &step->call.args[i]);
    emit_list_end(out);
}

static void emit_field(Buf *out, const Program *program, const Step *step, const Field *field)
{
    if (field->kind == FIELD_VARIABLE || field->kind == FIELD_OUTPUT)
        emit_str(out, field->name, step->out == SLOT_NONE ? (Str){0} : names_at(program->names, step->out));
    else if (field->kind == FIELD_LABEL)
        emit_target(out, field->name, &step->targets[field->index]);
    else if (field->kind != FIELD_OPERAND && field->kind != FIELD_CONDITION && step->names[field->index].ptr)
        emit_str(out, field->name, step->names[field->index]);
}

static void emit_condition(Buf *out, const Operand *condition, bool masked)
{
    if (masked || !condition->text.ptr)
        (masked ? emit_masked : emit_plain)(out, "cond", condition);
    else
        emit_str(out, "cond", condition->text);
}

static void emit_particulars(Buf *out, const Step *step, bool masked)
{
    if (step->op == OP_X)
        emit_str(out, "fn", step->call.name);
    if (step->op == OP_R)
        emit_str(out, "adapter", step->names[0]);
    if (step->op == OP_R && !(is_dotted_call(step) && step->call.count))
        emit_str(out, "target", step->names[1].ptr ? step->names[1] : STR(""));
    if (ops[step->op].fields->kind == FIELD_CONDITION)
        emit_condition(out, step->call.args, masked);
    if (step->op == OP_BRANCH)
        emit_bool(out, "inline", true);
    if (step->annotation)
        emit_str(out, "signature", step->annotation->text);
    if (step->op == OP_INVALID)
        emit_str(out, "problem", step->refusal.message);
}

static bool has_written(const Step *step)
{
    for (size_t i = 0; ops[step->op].fields->kind != FIELD_CONDITION && i < step->call.count; i++)
        if (needs_written(&step->call.args[i]))
            return true;
    return false;
}

void emit_step(Buf *out, const char *key, const Program *program, const Step *step, bool masked)
{
    emit_object(out, key);
    emit_text(out, "op", ops[step->op].name);
    emit_int(out, "lineno", step->line->number);
    if (!str_equal(step->line->file, program->main.path))
        emit_str(out, "file", step->line->file);
    emit_particulars(out, step, masked);
    for (const Field *field = ops[step->op].fields; field->name; field++)
        emit_field(out, program, step, field);
    emit_operands(out, step, masked ? emit_masked : emit_plain);
    if (!masked && has_written(step)) {
        emit_object(out, "written");
        emit_operands(out, step, emit_written);
        emit_object_end(out);
    }
    emit_object_end(out);
}
