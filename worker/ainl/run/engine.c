/* The engine's loop, its stack and its limits. Runs in the worker, on a tenant's program. */
#include "worker/ainl/run/internal.h"

void run_sweep(Run *run)
{
    const Host *host = run->context.host;
    const Value roots[] = {host->env, host->withheld, run->options.request, run->result,
                           run->failure.message};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        value_mark(roots[i]);
    for (size_t i = 0; i < run_depth(run); i++) {
        value_mark(run_activation(run, i)->items);
        value_mark(run_activation(run, i)->item_before);
    }
    for (size_t i = 0; run->meter.measures && i < map_len(run->frame.names); i++)
        value_mark(run->meter.measures[i].value);
    program_mark(run->program);
    frame_mark(&run->frame);
    heap_sweep(run->context.heap);
    run->context.bookmarks = (Bookmarks){0};
    budget_check_clock(run->context.heap->budget);
}

/* A reference that the compiler could not place may mean a label of a module that is being run. */
static const Label *find_in_running_modules(const Run *run, Str reference)
{
    const Label *found = NULL;
    for (size_t i = run_depth(run); !found && i > 0 && !memchr(reference.ptr, '/', reference.len); i--) {
        Str id = run_activation(run, i - 1)->label->id;
        const char *slash = memchr(id.ptr, '/', id.len);
        found = slash ? program_follow(run->program, (Str){id.ptr, (size_t)(slash - id.ptr) + 1}, reference)
                      : NULL;
        context_work(&run->context, 1 + (id.len + reference.len) / 16);
    }
    return found;
}

static Flow fail_to_enter(Run *run, Str reference)
{
    context_fail(&run->context, ERR_NO_LABEL, "there is no label `%.*s`", STR_ARG(reference_name(reference)));
    run->culprit = reference;
    return fail_from_context(run);
}

static Flow fail_on_depth(Run *run)
{
    const Step *caller = run_depth(run) > 1 ? run_top(run)[-1].step : NULL;
    fail_on_limit(run, LIMIT_DEPTH);
    run->failure.op = "CALL";
    run->failure.place = caller ? step_place(caller, caller->span) : (Place){0};
    return FLOW_FAIL;
}

Flow run_enter(Run *run, const Target *target)
{
    const Label *label = target->label;
    if (!label && !(label = target->name.ptr ? find_in_running_modules(run, target->name) : NULL))
        return fail_to_enter(run, target->name);
    context_work(&run->context, 1);
    if (!buf_reserve(&run->stack, sizeof(Activation)))
        return fail_on_limit(run, LIMIT_MEMORY_BYTES);
    run->stack.len += sizeof(Activation);
    *run_top(run) = (Activation){.label = label, .step = label->entry};
    run->times_on_stack[label->index]++;
    return (int64_t)run_depth(run) > run->limits[LIMIT_DEPTH] ? fail_on_depth(run) : FLOW_STEP;
}

static Flow fail_on_cycle(Run *run)
{
    context_fail(&run->context, "RUNTIME_GRAPH_EXEC_GUARD", "the edges of this label go round too often");
    return fail_from_context(run);
}

static inline Flow start_step(Run *run, Activation *top)
{
    const Step *step = top->step;
    if (!step) {
        run->result = value_null();
        return FLOW_RETURN;
    }
    if (++top->visits > top->label->max_visits)
        return fail_on_cycle(run);
    if (--run->steps_left < 0)
        return fail_on_limit(run, LIMIT_STEPS);
    run_sweep_if_due(run);
    context_work(&run->context, 1);
    if (run->is_metered && !frame_fits(run, false))
        return fail_on_limit(run, LIMIT_FRAME_BYTES);
    if (run->is_traced)
        trace_start(run, top);
    return step_starters[step->op](run, top, step);
}

/* Pops the top activation, and tells its caller that it has returned or failed. */
static Flow leave(Run *run, Flow flow)
{
    if (flow == FLOW_RETURN && run->meter.is_behind && run_depth(run) == 1 && !frame_fits(run, true))
        flow = fail_on_limit(run, LIMIT_FRAME_BYTES);
    run->times_on_stack[run_top(run)->label->index]--;
    run->stack.len -= sizeof(Activation);
    if (flow == FLOW_FAIL || run->stack.len == 0 || run_top(run)->wait == WAIT_HANDLER)
        return flow;
    return step_resume(run, run_top(run));
}

static Flow drive(Run *run, Flow flow)
{
    while (run->stack.len) {
        if (flow == FLOW_STEP)
            flow = start_step(run, run_top(run));
        else if (flow == FLOW_RETURN || (flow = failure_recover(run, run_top(run))) == FLOW_FAIL)
            flow = leave(run, flow);
    }
    return flow;
}

void run_init(Run *run, Host *host, Program *program, const RunOptions *options)
{
    Budget *budget = &host->budget;
    *run = (Run){
        .context = {.host = host, .heap = &host->heap, .frame = &run->frame},
        .program = program,
        .limits = host->grant.limits,
        .steps_left = host->grant.limits[LIMIT_STEPS],
        .calls_left = host->grant.limits[LIMIT_ADAPTER_CALLS],
        .is_traced = options->trace || options->trajectory,
        .is_logged = options->record || options->replay_log.type == VALUE_LIST,
        .is_metered = host->grant.limits[LIMIT_FRAME_BYTES] != LIMIT_NONE,
        .stack.budget = budget,
        .options = *options,
        .recorder.journal = journal_new(options->record ? "adapter_calls" : NULL, SIZE_MAX, budget),
        .meter.text.budget = budget,
    };
}

static bool version_is_supported(Str version)
{
    int64_t major = 1;
    return !str_to_int(str_trim(str_cut(&version, '.')), &major) || major == 1;
}

/* A program that reads `_run_id` needs the same one when it is replayed. */
static Value run_id(Run *run)
{
    AdapterCall call = {STR("core"), STR("run_id"), .builtin = &builtin_run_id, .is_inline = true};
    return run->is_logged && run->program->names_run_id ? call_logged(run, &call) : call_perform(run, &call);
}

static Flow begin(Run *run, const Target *entry)
{
    Program *program = run->program;
    if (!version_is_supported(program->ir_version)) {
        context_fail(&run->context, "RUNTIME_UNSUPPORTED_IR_VERSION",
                     "unsupported ir_version=%.*s; supported major=1", STR_ARG(program->ir_version));
        fail_from_context(run);
        run->failure.label = STR("?");
        run->failure.op = "IR";
        return FLOW_FAIL;
    }
    run->frame = frame_new(program->heap, &program->arena, program->names, run->options.inputs);
    run->times_on_stack = arena_alloc(&program->arena, program_label_count(program), sizeof(uint32_t));
    frame_set(&run->frame, SLOT_RUN_ID, run_id(run));
    if (run->is_traced)
        tracer_init(run);
    heap_postpone_sweep(program->heap);
    if (run->limits[LIMIT_TIME_MS] == 0)
        return fail_on_limit(run, LIMIT_TIME_MS);
    if (!run->options.entry.len && !program->main.is_ir && program_lacks_entry(program))
        context_fail(&run->context, ERR_NO_LABEL, "%s", program_why_no_entry(program).ptr);
    return run->context.failed ? fail_from_context(run) : run_enter(run, entry);
}

bool run_execute(Run *run)
{
    Target entry = run->program->entry;
    if (run->options.entry.len)
        entry =
            (Target){run->options.entry, .label = program_follow(run->program, STR(""), run->options.entry)};
    run->entry_id = entry.label ? entry.label->id : reference_name(entry.name);
    return drive(run, begin(run, &entry)) == FLOW_RETURN;
}

void run_interrupt(Run *run, BudgetState cause)
{
    run->culprit = STR("");
    fail_on_limit(run, cause == BUDGET_NO_TIME ? LIMIT_TIME_MS : LIMIT_MEMORY_BYTES);
    record_interruption(run);
}
