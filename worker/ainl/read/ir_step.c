/*
 * One step of IR. Runs in the worker, on a tenant's IR. Only the op and its fields are read: what a node
 * claims about its effects is not.
 *
 * A field holds its operand as plain text, as upstream writes it. Ours adds `written`, which has the source
 * text of each operand that is quoted or in brackets.
 */
#include "lib/number.h"
#include "worker/ainl/read/ir.h"
#include "worker/ainl/read/operand.h"

Str ir_name(Program *program, Value value)
{
    if (value.type != VALUE_INT)
        return value.type == VALUE_STRING ? value_str(value) : (Str){0};
    AUTO_BUF Buf digits = {.budget = program->heap->budget};
    number_write_int(&digits, value.integer);
    return arena_copy(&program->arena, buf_str(&digits));
}

/*
 * Upstream's compiler cuts a nested expression into words, the first of which is `(` and a function's name.
 */
static void refuse_cut_expression(Program *program, const Step *step, Str word)
{
    if (!str_starts(word, "(") || !builtin_function(str_skip(word, 1)))
        return;
    Diagnostic *cut =
        diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_IR_CUT_EXPRESSION", step_place(step, word),
                 "the compiler that made this IR cut an expression apart at `%.*s`", STR_ARG(word));
    diagnostic_suggest(&program->diagnostics, cut, "send the source as `code` instead");
}

static Operand read_operand(Program *program, const Step *step, Value plain, Value written)
{
    Operand operand = {.kind = OPERAND_CONSTANT};
    Str rest = value_str(written);
    if (written.type == VALUE_STRING &&
        (!operand_read(program, token_next(&rest, ""), &operand) || rest.len)) {
        diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_BAD_IR", step_place(step, rest),
                 "`written` holds something that is not one operand");
        return operand_of_value(program, value_null());
    }
    if (written.type == VALUE_STRING)
        return operand;
    if (plain.type != VALUE_STRING || (step->op == OP_J && plain.len == 0))
        return operand_of_value(program, plain.type == VALUE_STRING ? value_null() : plain);
    refuse_cut_expression(program, step, value_str(plain));
    return operand_of_word(program, value_str(plain));
}

static Operand read_condition(Program *program, const Step *step, Value plain)
{
    Operand condition = {0};
    refuse_cut_expression(program, step, value_str(plain));
    if (plain.type == VALUE_STRING && condition_read(program, value_str(plain), true, &condition))
        return condition;
    return operand_of_value(program, plain);
}

/* False if a variable that the step needs is not named. */
static bool read_field(Program *program, Step *step, const Field *field, Value data)
{
    const Value *given = map_find(data, str_from(field->name));
    Value plain = given ? *given : value_null();
    Str name = ir_name(program, plain);
    if (name.len == 0 && (field->optional || !name.ptr))
        name = field->fallback ? str_from(field->fallback) : (Str){0};
    if (field->kind == FIELD_OPERAND && !given && field->fallback)
        step->call.args[field->index] = operand_of_word(program, name);
    else if (field->kind == FIELD_OPERAND)
        step->call.args[field->index] =
            read_operand(program, step, plain, ir_member(ir_member(data, "written"), field->name));
    else if (field->kind == FIELD_CONDITION)
        step->call.args[field->index] = read_condition(program, step, plain);
    else if (field->kind == FIELD_LABEL)
        step->targets[field->index].name = name;
    else if (field->kind != FIELD_VARIABLE && field->kind != FIELD_OUTPUT)
        step->names[field->index] = name.ptr || field->optional ? name : STR("");
    else if (name.ptr || step->op == OP_X)
        step->out = program_slot(program, name);
    return field->kind != FIELD_VARIABLE || step->out != SLOT_NONE;
}

static void push_arguments(Program *program, const Step *step, Value data)
{
    Value args = ir_member(data, "args");
    Value written = ir_member(ir_member(data, "written"), "args");
    budget_work(program->heap->budget, list_len(args));
    for (size_t i = 0; i < list_len(args); i++)
        call_push(program, read_operand(program, step, list_at(args, i), list_at(written, i)));
}

/* Upstream writes an empty `target` both for `""` and for no argument at all. Its `raw` slots tell which. */
static bool has_first_argument(Value data, Value target)
{
    Value raw = list_at(ir_member(data, "raw"), 1);
    return target.len || (target.type != VALUE_STRING && target.type != VALUE_NULL) ||
           list_len(ir_member(data, "args")) || (raw.type == VALUE_STRING && raw.len == 0) ||
           ir_member(ir_member(data, "written"), "target").len;
}

/* Early IR has `src`, `req_op`, `entity` and `fields` in place of `adapter`, `target` and `args`. */
static void push_adapter_arguments(Program *program, Step *step, Value data)
{
    Value target = ir_member(data, "target");
    step->names[0] = value_str(ir_member(data, "adapter"));
    bool is_early = step->names[0].len == 0 && ir_member(data, "src").len;
    if (is_early) {
        Str verb = program_join(program, STR("."), value_str(ir_member(data, "req_op")));
        step->names[0] = program_join(program, value_str(ir_member(data, "src")), verb);
        target = target.len ? target : ir_member(data, "entity");
    }
    if (!memchr(step->names[0].ptr, '.', step->names[0].len))
        step->names[1] = value_str(target);
    else if (has_first_argument(data, target))
        call_push(program,
                  read_operand(program, step, target, ir_member(ir_member(data, "written"), "target")));
    if (is_early && map_find(data, STR("fields")))
        call_push(program, read_operand(program, step, ir_member(data, "fields"), value_null()));
    else
        push_arguments(program, step, data);
}

static void read_call(Program *program, Step *step, Value data)
{
    size_t mark = call_mark(program);
    if (step->op == OP_R) {
        push_adapter_arguments(program, step, data);
    } else {
        step->call.name = value_str(ir_member(data, "fn"));
        push_arguments(program, step, data);
    }
    call_collect(program, mark, &step->call);
}

static void spoil(Program *program, Step *step, Str message)
{
    step->op = OP_INVALID;
    step->call = (Call){0};
    step->refusal = (Refusal){ERR_UNKNOWN_OP, message};
    diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_UNKNOWN_OP", step_place(step, message), "%.*s",
             STR_ARG(message));
}

Step *ir_read_step(Program *program, Str op_name, Value data, const Line *line)
{
    Op op = op_of_ir_name(op_name);
    Step *step =
        step_new(program, op == OP_IF && ir_member(data, "inline").type == VALUE_BOOL ? OP_BRANCH : op, line);
    Str problem = value_str(ir_member(data, "problem"));
    bool complete = true;
    for (const Field *field = ops[step->op].fields; field->name; field++)
        complete &= read_field(program, step, field, data);
    if (op == OP_INVALID)
        spoil(program, step, problem.len ? problem : program_join(program, STR("unknown op "), op_name));
    else if (!complete)
        spoil(program, step, program_join(program, op_name, STR(" names no variable")));
    else if (op == OP_R || op == OP_X)
        read_call(program, step, data);
    if (ir_member(data, "signature").type == VALUE_STRING)
        program_annotate(program, value_str(ir_member(data, "signature")), line)->step = step;
    return step;
}
