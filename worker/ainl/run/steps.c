/* What each kind of step does. Runs in the worker, on a tenant's program and values. */
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/display.h"
#include "worker/ainl/data/ordering.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/run/internal.h"

enum { USUAL_WHILE_LIMIT = 10000 };

static inline Flow go_to(Run *run, Activation *top, const Step *next, Value out)
{
    if (run->is_traced)
        trace_step(run, top, out, next);
    top->step = next;
    top->attempts = 0;
    return FLOW_STEP;
}

/* Stores the step's result, unless working it out failed, and goes on. */
static inline Flow finish(Run *run, Activation *top, const Step *step, Value out)
{
    if (run->context.failed)
        return fail_from_context(run);
    if (step->out != SLOT_NONE)
        frame_set(&run->frame, step->out, out);
    return go_to(run, top, step->next, out);
}

static Flow start_refused(Run *run, Activation *top, const Step *step)
{
    (void)top;
    return fail_with(run, step->refusal.code, value_string(run->context.heap, step->refusal.message));
}

static Flow start_x(Run *run, Activation *top, const Step *step)
{
    if (step->refusal.code)
        return start_refused(run, top, step);
    return finish(run, top, step, evaluate_call(run, &step->call));
}

static Flow start_set(Run *run, Activation *top, const Step *step)
{
    return finish(run, top, step, evaluate(run, step->call.args));
}

static Flow start_adapter_call(Run *run, Activation *top, const Step *step)
{
    if (--run->calls_left < 0)
        return fail_on_limit(run, LIMIT_ADAPTER_CALLS);
    bool is_plain_core = step->call.builtin && !step->refusal.code && !run->is_logged && !run->is_traced;
    Value result = is_plain_core ? evaluate_call(run, &step->call) : call_for_step(run, step);
    if (step->op == OP_CACHE_GET && result.type == VALUE_NULL)
        result = evaluate(run, &step->call.args[1]);
    return finish(run, top, step, result);
}

static Flow start_return(Run *run, Activation *top, const Step *step)
{
    run->result = evaluate(run, step->call.args);
    if (run->context.failed)
        return fail_from_context(run);
    if (run->is_traced)
        trace_step(run, top, run->result, NULL);
    return FLOW_RETURN;
}

static Flow start_raise(Run *run, Activation *top, const Step *step)
{
    (void)top;
    Value message = to_string(&run->context, evaluate(run, step->call.args));
    return run->context.failed ? fail_from_context(run) : fail_with(run, CAUSE_OTHER, message);
}

static Flow start_guard(Run *run, Activation *top, const Step *step)
{
    if (step->op == OP_ERR)
        top->active_err = step;
    return go_to(run, top, step->next, value_null());
}

static Flow enter(Run *run, Activation *top, Wait wait, const Target *target)
{
    top->wait = wait;
    return run_enter(run, target);
}

static Flow start_call(Run *run, Activation *top, const Step *step)
{
    return enter(run, top, WAIT_CALLEE, &step->targets[0]);
}

/* An If or a loop has come to `run->result`, which ends its label. In steps-only mode null does not. */
static Flow conclude(Run *run, Activation *top)
{
    const Step *step = top->step;
    bool is_null = run->result.type == VALUE_NULL;
    Value out = step->op == OP_IF
                    ? run->result
                    : frame_get(&run->frame, step->op == OP_LOOP ? SLOT_LOOP_LAST : SLOT_WHILE_LAST);
    if (is_null && (run->options.steps_only || top->label->falls_through))
        return go_to(run, top, step->next, out);
    if (run->is_traced && (is_null || step->op == OP_IF))
        trace_step(run, top, out, NULL);
    return FLOW_RETURN;
}

static Flow start_if(Run *run, Activation *top, const Step *step)
{
    top->condition = is_truthy(evaluate(run, step->call.args));
    const Target *chosen = &step->targets[!top->condition];
    if (run->context.failed)
        return fail_from_context(run);
    if (step->op == OP_BRANCH)
        return go_to(run, top, top->condition ? step->taken : step->next, value_null());
    if (chosen->name.ptr)
        return enter(run, top, WAIT_CALLEE, chosen);
    run->result = value_null();
    return conclude(run, top);
}

void loop_restore_item(Run *run, const Activation *top)
{
    if (run->is_traced)
        privacy_taint(run, top->step->out, top->item_was_tainted);
    if (top->item_was_set)
        frame_set(&run->frame, top->step->out, top->item_before);
    else
        frame_unset(&run->frame, top->step->out);
}

static Flow turn_loop(Run *run, Activation *top, const Step *step)
{
    if ((size_t)top->turn < list_len(top->items)) {
        if (run->is_traced)
            privacy_taint(run, step->out, top->items_are_tainted);
        frame_set(&run->frame, step->out, list_at(top->items, (size_t)top->turn++));
        return enter(run, top, WAIT_BODY, &step->targets[0]);
    }
    loop_restore_item(run, top);
    top->items = top->item_before = value_null();
    return enter(run, top, WAIT_CALLEE, &step->targets[1]);
}

static Flow start_loop(Run *run, Activation *top, const Step *step)
{
    top->items = evaluate(run, step->call.args);
    if (run->context.failed)
        return fail_from_context(run);
    if ((int64_t)list_len(top->items) > run->limits[LIMIT_LOOP_ITERS])
        return fail_on_limit(run, LIMIT_LOOP_ITERS);
    top->turn = 0;
    top->item_was_set = frame_has(&run->frame, step->out);
    top->item_before = frame_get(&run->frame, step->out);
    if (run->is_traced) {
        top->items_are_tainted = step_privacy(run, step).hides_result;
        top->item_was_tainted = run->tracer.tainted[step->out];
    }
    return turn_loop(run, top, step);
}

static Flow turn_while(Run *run, Activation *top, const Step *step)
{
    run_sweep_if_due(run); /* The body may be empty, and then no step would come between two tests. */
    if (run->is_traced)
        privacy_begin(run, step); /* The body may have tainted what the test reads. */
    bool holds = is_truthy(evaluate(run, step->call.args));
    if (holds && top->turn++ >= top->turn_limit)
        context_fail(&run->context, ERR_WHILE_LIMIT, "while loop iteration limit exceeded");
    if (run->context.failed)
        return fail_from_context(run);
    return enter(run, top, holds ? WAIT_BODY : WAIT_CALLEE, &step->targets[!holds]);
}

static Flow start_while(Run *run, Activation *top, const Step *step)
{
    int64_t limit = 0;
    top->turn = 0;
    top->turn_limit = min_i64(str_to_int(step->names[0], &limit) ? limit : USUAL_WHILE_LIMIT,
                              run->limits[LIMIT_LOOP_ITERS]);
    return turn_while(run, top, step);
}

Flow step_resume(Run *run, Activation *top)
{
    const Step *step = top->step;
    if (step->op == OP_CALL) {
        if (step->annotation)
            run->result = envelope_judged(run, step->annotation, run->result);
        frame_set(&run->frame, SLOT_CALL_RESULT, run->result);
        return finish(run, top, step, run->result);
    }
    if (top->wait != WAIT_BODY)
        return conclude(run, top);
    Slot last = step->op == OP_LOOP ? SLOT_LOOP_LAST : SLOT_WHILE_LAST;
    if (run->result.type != VALUE_NULL)
        frame_set(&run->frame, last, run->result);
    if (run->result.type != VALUE_NULL && run->is_traced)
        privacy_taint(run, last, run->tracer.result_is_tainted);
    return step->op == OP_LOOP ? turn_loop(run, top, step) : turn_while(run, top, step);
}

static Flow start_filter(Run *run, Activation *top, const Step *step)
{
    Context *context = &run->context;
    Value rows = evaluate(run, &step->call.args[0]);
    Value sides[] = {value_null(), evaluate(run, &step->call.args[1])};
    Value kept = value_list(context->heap, 0);
    for (size_t i = 0; i < list_len(rows) && !context->failed; i++) {
        Value row = list_at(rows, i);
        sides[0] = map_get(row, step->names[0]);
        context_work(context, 1 + step->names[0].len / 16);
        if (row.type == VALUE_MAP && !step->call.builtin)
            context_fail(context, CAUSE_VALUE, "unsupported compare op: %.*s", STR_ARG(step->names[1]));
        else if (row.type == VALUE_MAP && is_truthy(builtin_apply(context, step->call.builtin, sides, 2)))
            kept = list_append(context->heap, kept, row);
    }
    return finish(run, top, step, kept);
}

static Flow start_sort(Run *run, Activation *top, const Step *step)
{
    Value rows = evaluate(run, step->call.args);
    return finish(run, top, step,
                  sort_rows(&run->context, rows, step->names[0], str_is_nocase(step->names[1], "desc")));
}

static Flow start_enforce(Run *run, Activation *top, const Step *step)
{
    Context *context = &run->context;
    Value constraints = map_get(map_get(run->program->policies, step->names[0]), STR("constraints"));
    const Value *auth = map_find(constraints, STR("auth"));
    Str needs_auth = value_str(to_string(context, auth ? *auth : map_get(constraints, STR("require_auth"))));
    Value role = map_get(constraints, STR("role"));
    context_work(context, (step->names[0].len + role.len) / 16);
    if (text_among_nocase(needs_auth, "1 true yes on") &&
        !is_truthy(frame_get(&run->frame, SLOT_AUTH_PRESENT)))
        context_fail(context, CAUSE_OTHER, "POLICY_VIOLATION[%.*s]: auth required", STR_ARG(step->names[0]));
    if (is_truthy(role) && !values_equal(context, to_string(context, role),
                                         to_string(context, frame_get(&run->frame, SLOT_ROLE))))
        context_fail(context, CAUSE_OTHER, "POLICY_VIOLATION[%.*s]: role mismatch", STR_ARG(step->names[0]));
    return finish(run, top, step, value_null());
}

StepStarter *const step_starters[OP_COUNT] = {
    [OP_X] = start_x,
    [OP_R] = start_adapter_call,
    [OP_SET] = start_set,
    [OP_J] = start_return,
    [OP_IF] = start_if,
    [OP_CALL] = start_call,
    [OP_LOOP] = start_loop,
    [OP_WHILE] = start_while,
    [OP_ERR] = start_guard,
    [OP_RETRY] = start_guard,
    [OP_FILT] = start_filter,
    [OP_SORT] = start_sort,
    [OP_CACHE_GET] = start_adapter_call,
    [OP_CACHE_SET] = start_adapter_call,
    [OP_QUEUE_PUT] = start_adapter_call,
    [OP_TX] = start_adapter_call,
    [OP_ENF] = start_enforce,
    [OP_MEMORY_MERGE] = start_adapter_call,
    [OP_PERSONA_UPDATE] = start_adapter_call,
    [OP_GRAPH_MEMORY] = start_adapter_call,
    [OP_BRANCH] = start_if,
    [OP_RAISE] = start_raise,
    [OP_INVALID] = start_refused,
};
