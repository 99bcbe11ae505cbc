/*
 * What each step uses, judged by the grant. Runs in the worker. Effects come from the compiler, never from
 * IR.
 */
#include "worker/ainl/check/policy.h"

/* Functions such as core.env and core.sleep have their effect inside an expression too. */
static void note_effect(const Operand *operand, void *effects)
{
    if (operand->kind == OPERAND_CALL && operand->call.builtin)
        *(unsigned *)effects |= 1U << operand->call.builtin->effect;
}

static size_t report_use(const Step *step, Use use, const Grant *grant, ViolationHandler *report, void *state)
{
    Violation found[VIOLATIONS_MAX];
    size_t count = grant_violations(grant, use, found);
    for (size_t i = 0; i < count; i++)
        report(step, &found[i], state);
    return count;
}

static size_t report_step(const Step *step, const Grant *grant, ViolationHandler *report, void *state)
{
    unsigned effects = step->op == OP_X && step->call.builtin ? 1U << step->call.builtin->effect : 0;
    call_walk(&step->call, note_effect, &effects);
    size_t count = report_use(step, step->use, grant, report, state);
    for (EffectTier effect = EFFECT_PURE + 1; effect < EFFECT_COUNT; effect++)
        if (effects >> effect & 1 && effect != step->use.effect)
            count += report_use(step, (Use){.effect = effect}, grant, report, state);
    return count;
}

void policy_find_violations(const Program *program, const Grant *grant, ViolationHandler *report, void *state)
{
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        report_step(step, grant, report, state);
}

void policy_gate_calls(Program *program, const Grant *grant)
{
    Error err;
    for (Step *step = NULL; (step = program_next_step(program, step));)
        if (step->use.adapter.len && !step->refusal.code && !grant_admits(grant, step->use, &err))
            step->refusal = (Refusal){err.code, arena_copy(&program->arena, str_from(err.message))};
}

static void warn_of_violation(const Step *step, const Violation *violation, void *diagnostics)
{
    diagnose(diagnostics, LEVEL_WARNING, violation->code, step_place(step, step->span),
             "%s, so a run is refused", violation->message);
}

static bool is_available(const Grant *grant, AdapterSet unusable, Use use, Error *err)
{
    if (!grant_admits(grant, use, err))
        return false;
    if (!(unusable & catalog_bit(catalog_find(use.adapter))))
        return true;
    return error_set(
        err, ERR_ADAPTER, "the operator has not set up what %.*s needs%s", STR_ARG(use.adapter),
        str_is(use.adapter, "http")
            ? ": no host is allowed; list them with --http-allow-host or the tenant's allow_hosts"
            : "");
}

void policy_warn(Program *program, const Grant *grant, AdapterSet unusable)
{
    Error err;
    for (const Step *step = NULL; (step = program_next_step(program, step));) {
        bool is_forbidden = report_step(step, grant, warn_of_violation, &program->diagnostics) > 0;
        if (!is_forbidden && step->use.adapter.len && !is_available(grant, unusable, step->use, &err))
            diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_ADAPTER_UNAVAILABLE",
                     step_place(step, step->op == OP_R ? step->use.adapter : step->span), "%s", err.message);
    }
}
