/* The strict rules on a program's shape. Runs in the worker, on a tenant's program. */
#include "worker/ainl/check/check.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/verbs.h"

static const char *const kind_names[KIND_COUNT] = {
    "none",     "compute",     "call",         "control",    "meta",        "http",
    "queue",    "sqlite",      "fs",           "txn",        "tool",        "db_read",
    "db_write", "memory_read", "memory_write", "cache_read", "cache_write",
};

static void report_missing_label(Program *program, const Unit *unit, const Target *target, Place place)
{
    Diagnostics *all = &program->diagnostics;
    Str name = reference_name(target->name);
    Diagnostic *missing =
        diagnose(all, target->label ? LEVEL_STRICT_ONLY : LEVEL_STRICT, "AINL_LABEL_NOT_FOUND", place,
                 "%s has no label `%.*s`", unit->parent ? "this module" : "the program", STR_ARG(name));
    if (!missing->code)
        return;
    bool has_letter = str_starts(name, "L");
    Nearest nearest = {.word = program_join(program, unit->prefix, str_skip(name, has_letter))};
    nearest_offer_keys(&nearest, program->label_ids, program->heap->budget);
    nearest.best = str_skip(
        nearest.best,
        str_equal(str_slice(nearest.best, 0, unit->prefix.len), unit->prefix) ? unit->prefix.len : 0);
    if (builtin_comparison(name))
        diagnostic_suggest(all, missing, "write the condition without blanks, as in `a%.*sb`", STR_ARG(name));
    else
        nearest_suggest(&nearest, has_letter ? "L" : "", all, missing);
}

static bool ends_properly(const Label *label)
{
    if (label->has_branches || label->may_run_out)
        return true;
    return label->last &&
           (op_returns(label->last->op) || op_hands_over(label->last->op) || label->last->op == OP_INVALID);
}

/* False if the label does not exist. */
static bool check_target(Program *program, const Unit *unit, const Target *target, Place place)
{
    if (!target->label || target->is_foreign) {
        report_missing_label(program, unit, target, place);
        return false;
    }
    if (!ends_properly(target->label))
        diagnose(&program->diagnostics, LEVEL_STRICT_ONLY, "AINL_LABEL_WITHOUT_J", target->label->place,
                 "label `%.*s` is entered from elsewhere, so it must end in J, If, Loop or While",
                 STR_ARG(str_skip(target->label->id, target->label->unit->prefix.len)));
    return true;
}

static void check_endpoint(Program *program, const Endpoint *endpoint)
{
    if (!check_target(program, &program->main, &endpoint->target, endpoint->place))
        return;
    const Step *last = endpoint->target.label->last;
    if (last && op_hands_over(last->op))
        diagnose(&program->diagnostics, LEVEL_STRICT_ONLY, "AINL_BAD_ENDPOINT", endpoint->place,
                 "the label of an endpoint must end in J");
    else if (last && last->op == OP_J && endpoint->result_name.len &&
             !str_equal(operand_plain(last->call.args), endpoint->result_name))
        diagnose(&program->diagnostics, LEVEL_STRICT, "AINL_BAD_ENDPOINT",
                 step_place(last, last->call.args->text), "the endpoint says that this label returns `%.*s`",
                 STR_ARG(endpoint->result_name));
}

static void suggest_verb(Program *program, const Step *step, Diagnostic *unknown)
{
    Nearest verbs = {.word = step->verb};
    Nearest adapters = {.word = step->use.adapter};
    if (!verbs_offer(step->use.adapter, &verbs, &adapters)) {
        nearest_suggest(&adapters, "", &program->diagnostics, unknown);
        return;
    }
    verbs.best = text_upper_ascii(&program->arena, verbs.best);
    nearest_suggest(&verbs, "", &program->diagnostics, unknown);
}

static void check_verb(Program *program, const Step *step)
{
    if (verb_info(step->use.adapter, step->verb).known)
        return;
    Place place = step_place(step, step->names[1].len ? step->names[1] : step->names[0]);
    const Adapter *adapter = catalog_find(step->use.adapter);
    bool is_provided = adapter && catalog_id(adapter) < ADAPTER_PROVIDED_COUNT;
    Diagnostic *unknown =
        diagnose(&program->diagnostics, step->call.builtin ? LEVEL_STRICT_ONLY : LEVEL_STRICT,
                 "AINL_UNKNOWN_VERB", place, "%s `%.*s.%.*s`%s",
                 step->call.builtin ? "strict mode does not take the alias" : "unknown verb",
                 STR_ARG(step->use.adapter), STR_ARG(step->verb),
                 is_provided ? "" : ", of an adapter that ainl-supervisor does not provide");
    if (unknown->code)
        suggest_verb(program, step, unknown);
}

static void check_declared(Program *program, const Step *step)
{
    const char *keyword = ops[step->op].declaration;
    Str key = program_join(program, program_join(program, str_from(keyword), STR(" ")), step->names[0]);
    if (map_find(step->label->unit->declared, key))
        return;
    Diagnostic *undeclared = diagnose(
        &program->diagnostics, step->op == OP_ENF ? LEVEL_STRICT : LEVEL_STRICT_ONLY, "AINL_UNDECLARED_NAME",
        step_place(step, step->names[0]), "`%.*s` is not declared", STR_ARG(step->names[0]));
    diagnostic_suggest(&program->diagnostics, undeclared, "put a line `%.*s …` above the first label",
                       STR_ARG(key));
}

/* An Err or Retry that names its step is reached by way of that step, even after an If or a loop. */
static void check_next(Program *program, const Step *step)
{
    const Step *next = step->next;
    bool names_its_step = next && op_guards(next->op) && next->names[0].ptr;
    if (!next || !(op_returns(step->op) || (op_hands_over(step->op) && !names_its_step)))
        return;
    Diagnostic *dead =
        diagnose(&program->diagnostics, LEVEL_STRICT, "AINL_UNREACHABLE_STEP", step_place(next, next->span),
                 "this step never runs, since the %s before it ends the label", ops[step->op].name);
    if (op_hands_over(step->op) && op_guards(next->op))
        diagnostic_suggest(&program->diagnostics, dead, "name the step that it covers, as in `%s @%.*s`",
                           ops[next->op].name, STR_ARG(step->id));
}

static void check_guard(Program *program, const Step *guard)
{
    const Step *covered = guard->guarded;
    if (!covered)
        return;
    bool executes_memory = covered->op == OP_R && str_is(covered->use.adapter, "memory") &&
                           str_is_nocase(covered->verb, "execute");
    if (covered->op == OP_J || op_guards(covered->op) || executes_memory)
        diagnose(&program->diagnostics, LEVEL_STRICT_ONLY, "AINL_BAD_GUARD", step_place(guard, guard->span),
                 "%s cannot cover a step of op %s", ops[guard->op].name,
                 executes_memory ? "memory.execute" : ops[covered->op].name);
}

static void check_step(Program *program, const Step *step)
{
    for (size_t i = 0; i < COUNT_OF(step->targets); i++)
        if (step->targets[i].name.ptr)
            check_target(program, step->label->unit, &step->targets[i],
                         step_place(step, step->targets[i].name));
    if (step->op == OP_R)
        check_verb(program, step);
    if (ops[step->op].declaration)
        check_declared(program, step);
    check_next(program, step);
    check_guard(program, step);
}

/* One bit for each EffectKind. The bodies of a compact `if` stand for labels, whose kinds are their own. */
typedef struct {
    uint32_t all, before_branch;
} Kinds;

static Kinds kinds_of(const Label *label, Budget *budget)
{
    Kinds kinds = {0};
    bool branched = false;
    for (const Step *step = label->first; step; step = step->following) {
        EffectKind kind =
            step->op == OP_R ? verb_info(step->use.adapter, step->verb).kind : ops[step->op].kind;
        kinds.all |= kind == KIND_NONE ? 0 : 1U << kind;
        kinds.before_branch = branched ? kinds.before_branch : kinds.all;
        branched |= step->op == OP_BRANCH;
        budget_work(budget, 1);
    }
    return kinds;
}

static void check_handlers(Program *program)
{
    Kinds *kinds = arena_alloc(&program->arena, program_label_count(program), sizeof *kinds);
    for (size_t i = 0; i < program_label_count(program); i++)
        kinds[i] = kinds_of(program_label(program, i), program->heap->budget);
    for (const Step *step = NULL; (step = program_next_step(program, step));) {
        const Label *handler = step->op == OP_ERR ? step->targets[0].label : NULL;
        uint32_t added = handler ? kinds[handler->index].before_branch & ~kinds[step->label->index].all : 0;
        if (added)
            diagnose(&program->diagnostics, LEVEL_STRICT_ONLY, "AINL_HANDLER_ADDS_EFFECT",
                     step_place(step, step->targets[0].name),
                     "this handler has an effect of kind `%s`, which the label that it serves has not",
                     kind_names[__builtin_ctz(added)]);
    }
}

void check_structure(Program *program)
{
    bool has_handlers = false;
    for (size_t i = 0; i < program_endpoint_count(program); i++)
        check_endpoint(program, program_endpoint(program, i));
    for (const Step *step = NULL; (step = program_next_step(program, step));) {
        check_step(program, step);
        has_handlers |= step->op == OP_ERR;
    }
    if (has_handlers)
        check_handlers(program);
}

static void visit(const Label *label, bool *reached, Buf *pending)
{
    if (label && !reached[label->index]) {
        reached[label->index] = true;
        buf_add_bytes(pending, &label, sizeof(Label *));
    }
}

void check_reachability(Program *program)
{
    bool *reached = arena_alloc(&program->arena, program_label_count(program), sizeof *reached);
    AUTO_BUF Buf pending = {.budget = program->heap->budget};
    visit(program->entry.label, reached, &pending);
    for (size_t i = 0; i < program_endpoint_count(program); i++)
        visit(program_endpoint(program, i)->target.label, reached, &pending);
    for (size_t i = 0; i < pending.len / sizeof(Label *); i++) {
        for (const Step *step = ((const Label **)pending.ptr)[i]->first; step; step = step->following) {
            visit(step->targets[0].label, reached, &pending);
            visit(step->targets[1].label, reached, &pending);
        }
    }
    for (size_t i = 0; i < program_label_count(program); i++) {
        const Label *label = program_label(program, i);
        if (!reached[i] && label->unit == &program->main)
            diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_UNREACHABLE_LABEL", label->place,
                     "nothing leads to label `%.*s`", STR_ARG(label->id));
    }
}
