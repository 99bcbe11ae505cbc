/* Resolving names once, so that the engine looks none up. Runs in the worker, on a tenant's source or IR. */
#include "worker/ainl/read/link.h"

#include "worker/ainl/verbs.h"

/* A module sees its own labels first, then those of whatever included it. IR has whole ids already. */
static void link_target(const Program *program, const Unit *unit, Target *target)
{
    if (unit->is_ir)
        target->label = program_find_label(program, STR(""), target->name);
    for (const Unit *scope = unit; scope && !target->label; scope = scope->parent) {
        target->label = program_follow(program, scope->prefix, target->name);
        target->is_foreign = scope != unit;
    }
}

static void link_adapter_call(Step *step)
{
    Str rest = step->names[0];
    step->use.adapter = str_cut(&rest, '.');
    step->verb = step->use.adapter.len < step->names[0].len ? rest : step->names[1];
    step->use.effect = verb_info(step->use.adapter, step->verb).effect;
    if (str_is(step->use.adapter, "core"))
        step->call.builtin = builtin_verb(step->verb);
    if (step->use.adapter.len == 0 || step->verb.len == 0)
        step->refusal = (Refusal){ERR_ADAPTER, STR("R needs an adapter and a verb")};
}

static void link_step(Program *program, Step *step)
{
    const OpInfo *info = &ops[step->op];
    step->use = (Use){str_from(info->adapter), info->effect};
    step->verb = step->op == OP_TX ? step->names[1] : str_from(info->verb);
    if (step->op == OP_R)
        link_adapter_call(step);
    else if (step->op == OP_FILT)
        step->call.builtin = builtin_comparison(step->names[1]);
    else if (step->op == OP_X)
        step->call.builtin = builtin_function(step->call.name);
    else if (step->op == OP_J && step->call.args->kind != OPERAND_CALL) /* Only the checks follow this. */
        step->targets[0].label =
            program_follow(program, step->label->unit->prefix, operand_plain(step->call.args));
    if (step->op == OP_X && names_at(program->names, step->out).len == 0)
        step->refusal = (Refusal){"RUNTIME_X_MISSING_DST", STR("X missing destination variable")};
    for (size_t i = 0; i < COUNT_OF(step->targets); i++)
        if (step->targets[i].name.ptr)
            link_target(program, step->label->unit, &step->targets[i]);
}

/* `earlier` holds the steps before this one in its label. */
static void link_guard(Program *program, Step *guard, const Buf *earlier)
{
    Str name = guard->names[0];
    int64_t number = 0;
    if (name.ptr) {
        bool valid = str_starts(name, "n") && str_to_int(str_skip(name, 1), &number) && number > 0 &&
                     (size_t)number <= earlier->len / sizeof(Step *);
        guard->guarded = valid ? ((Step **)earlier->ptr)[number - 1] : NULL;
        if (!valid)
            diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_BAD_GUARD", step_place(guard, name),
                     "`@%.*s` is not an earlier step of this label; the first is `@n1`", STR_ARG(name));
    }
    if (guard->guarded)
        step_add_guard(guard->guarded, guard);
}

static void link_label(Program *program, const Label *label, Buf *earlier)
{
    earlier->len = 0;
    for (Step *step = label->first; step; step = step->following) {
        link_step(program, step);
        if (op_guards(step->op) && !label->has_edges)
            link_guard(program, step, earlier);
        buf_add_bytes(earlier, &step, sizeof(Step *));
        budget_work(earlier->budget, 1);
    }
}

/* IR does not say which labels came from modules, but their ids do. */
static bool is_main(const Program *program, const Label *label)
{
    return label && label->unit == &program->main &&
           !(label->unit->is_ir && memchr(label->id.ptr, '/', label->id.len));
}

static const Label *default_entry(const Program *program)
{
    const Label *named = program_find_label(program, STR(""), STR("1"));
    named = named ? named : program_find_label(program, STR(""), STR("ENTRY"));
    for (size_t i = 0; !named && i < program_label_count(program); i++) {
        const Label *label = program_label(program, i);
        named = is_main(program, label) && !str_is(label->id, "_anon") ? label : NULL;
    }
    return named ? named : program_find_label(program, STR(""), STR("_anon"));
}

void link_program(Program *program)
{
    AUTO_BUF Buf earlier = {.budget = program->heap->budget};
    for (size_t i = 0; i < program_label_count(program); i++)
        link_label(program, program_label(program, i), &earlier);
    for (size_t i = 0; i < program_endpoint_count(program); i++)
        link_target(program, &program->main, &program_endpoint(program, i)->target);
    for (size_t i = 0; i < program_schedule_count(program); i++)
        if (program_schedule(program, i)->target.name.ptr)
            link_target(program, &program->main, &program_schedule(program, i)->target);
    if (program->entry.name.ptr)
        link_target(program, &program->main, &program->entry);
    else if (program_endpoint_count(program))
        program->entry = program_endpoint(program, 0)->target;
    else
        program->entry = (Target){STR("1"), .label = default_entry(program)};
}
