/* Operands and expressions. Runs in the worker. The reader bounds their nesting, and so this recursion. */
#include "worker/ainl/data/compare.h"
#include "worker/ainl/run/internal.h"

enum { USUAL_ARGUMENTS_MAX = 8 };

static Value evaluate_choice(Run *run, const Call *call)
{
    size_t chosen = call->count && is_truthy(evaluate(run, call->args)) ? 1 : 2;
    return chosen < call->count && !run->context.failed ? evaluate(run, &call->args[chosen]) : value_null();
}

/* `and` and `or` stop at the first argument that settles them. One that is missing is false. */
static Value evaluate_connective(Run *run, const Call *call, bool settling)
{
    for (size_t i = 0; i < max_size(call->count, 2) && !run->context.failed; i++)
        if ((i < call->count && is_truthy(evaluate(run, &call->args[i]))) == settling)
            return value_bool(settling);
    return value_bool(!settling);
}

static Value evaluate_lazily(Run *run, const Call *call)
{
    if (!call->builtin) {
        run->culprit = call->name;
        return context_fail(&run->context, "RUNTIME_X_UNKNOWN_FN", "unknown X fn: %.*s", STR_ARG(call->name));
    }
    if (call->builtin->form == FORM_CHOICE)
        return evaluate_choice(run, call);
    return evaluate_connective(run, call, call->builtin->form == FORM_ANY);
}

Value evaluate_call(Run *run, const Call *call)
{
    context_work(&run->context, call->count);
    if (!call->builtin || call->builtin->form != FORM_EAGER)
        return evaluate_lazily(run, call);
    Value few[USUAL_ARGUMENTS_MAX];
    Value *args =
        call->count <= COUNT_OF(few) ? few : value_list(run->context.heap, call->count).items->values;
    for (size_t i = 0; i < call->count; i++) {
        args[i] = evaluate(run, &call->args[i]);
        if (run->context.failed)
            return value_null();
    }
    if (run->is_traced)
        privacy_note_builtin(run, call->builtin, args, call->count);
    if (run->is_logged)
        return call_for_function(run, call, args);
    return builtin_apply(&run->context, call->builtin, args, call->count);
}

Value evaluate_compound(Run *run, const Operand *operand)
{
    if (operand->kind != OPERAND_CALL)
        return operand->kind == OPERAND_CONSTANT ? operand->constant : frame_get(&run->frame, operand->slot);
    if (run->context.failed)
        return value_null();
    Value value = evaluate_call(run, &operand->call);
    if (run->context.failed && run->culprit.len == 0)
        run->culprit = operand->text;
    return value;
}
