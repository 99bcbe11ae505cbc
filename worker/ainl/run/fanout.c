/*
 * The fanout adapter. Runs in the worker; the plans are a tenant's data.
 *
 * Every plan is judged and counted before any starts. Those for core then run in place, and the others go to
 * the broker together. They are written down in the order in which they started, and the failure that counts
 * is the first in that order, so neither a recording nor its replay depends on which call was quickest.
 */
#include "lib/json.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/run/internal.h"
#include "worker/ainl/verbs.h"

enum { USUAL_AT_ONCE = 8 };

typedef struct {
    size_t index; /* In the list that the step gave. */
    AdapterCall call;
} Plan;

typedef struct {
    Run *run;
    Plan *plans; /* In the order of starting. */
    size_t count, core_count;
    Value results;
    const Plan *failed;
    HostAnswer failure;
} Fanout;

static Value read_plans(Context *context, Value given)
{
    Error err;
    if (given.type == VALUE_STRING && !json_read(context->heap, value_str(given), &given, &err))
        return context_fail(context, ERR_ADAPTER, "the plans of fanout.ALL are not JSON: %s", err.message);
    if (given.type != VALUE_LIST)
        return context_fail(context, ERR_ADAPTER, "fanout.ALL takes a list of plans, not %s",
                            value_type_name(given));
    return given;
}

static size_t read_at_once(Context *context, Value given)
{
    Value number = given.type == VALUE_NULL ? value_int(USUAL_AT_ONCE) : number_in(context->heap, given);
    if (number.type != VALUE_INT || number.integer < 1)
        context_fail(context, ERR_ADAPTER, "the number of calls at once must be a whole number, 1 or more");
    return (size_t)number.integer;
}

static bool is_for_core(Value plan)
{
    return str_is(value_str(list_at(plan, 0)), "core");
}

static bool judge(const Run *run, Value plan, AdapterCall *call, Error *err)
{
    if (list_at(plan, 0).type != VALUE_STRING || list_at(plan, 1).type != VALUE_STRING)
        return error_set(err, ERR_ADAPTER, "a plan is a list of an adapter, a verb and their arguments");
    call->adapter = value_str(list_at(plan, 0));
    call->verb = value_str(list_at(plan, 1));
    call->args = plan.items->values + 2;
    call->count = plan.len - 2;
    call->builtin = is_for_core(plan) ? builtin_verb(call->verb) : NULL;
    context_work(&run->context, 1 + (call->adapter.len + call->verb.len) / 16);
    VerbInfo verb = verb_info(call->adapter, call->verb);
    if (str_is(call->adapter, "fanout"))
        return error_set(err, ERR_ADAPTER, "a plan cannot be another fanout; put its plans in this list");
    /* As for a step, a replay needs no adapter to be enabled, but what is forbidden stays so. */
    Grant grant = run->context.host->grant;
    if (run->options.replay_log.type == VALUE_LIST)
        grant.enabled = grant.allowed = UINT64_MAX;
    if (!grant_admits(&grant, (Use){call->adapter, verb.effect}, err))
        return error_set(err, err_denied, "%s", err->message);
    return verb.known || call->builtin ||
           error_set(err, ERR_ADAPTER, "%.*s has no verb '%.*s'", STR_ARG(call->adapter),
                     STR_ARG(call->verb));
}

/* Adds the plans for core, or the others. */
static void add_plans(Fanout *fanout, Value plans, bool for_core)
{
    Context *context = &fanout->run->context;
    Error err;
    for (size_t i = 0; i < plans.len && !context->failed; i++) {
        if (is_for_core(list_at(plans, i)) != for_core)
            continue;
        Plan *plan = &fanout->plans[fanout->count++];
        *plan = (Plan){i, .call.turn = (uint32_t)fanout->count};
        if (!judge(fanout->run, list_at(plans, i), &plan->call, &err))
            context_fail(context, err.code, "%s (fanout plan %zu; none was started)", err.message, i);
    }
}

static void settle(Fanout *fanout, const Plan *plan, HostAnswer answer)
{
    if (fanout->run->is_traced)
        trace_plan(fanout->run, plan->index, &plan->call, &answer);
    fanout->results.items->values[plan->index] = answer.value;
    if (answer.error_code && !fanout->failed) {
        fanout->failed = plan;
        fanout->failure = answer;
    }
}

static void run_in_place(Fanout *fanout, const Plan *plan)
{
    Context *context = &fanout->run->context;
    int64_t started_us = now_us();
    HostAnswer answer = {.value = call_accounted(fanout->run, &plan->call)};
    if (context->failed)
        answer = (HostAnswer){context->error.code,
                              .value = value_string(context->heap, str_from(context->error.message))};
    answer.duration_us = now_us() - started_us;
    context->failed = false;
    settle(fanout, plan, answer);
}

static void run_together(Fanout *fanout, Arena *scratch, size_t at_once)
{
    Run *run = fanout->run;
    const Plan *plans = fanout->plans + fanout->core_count;
    size_t count = fanout->count - fanout->core_count;
    HostCall *calls = arena_alloc(scratch, count, sizeof *calls);
    HostAnswer *answers = arena_alloc(scratch, count, sizeof *answers);
    Value frame = frame_to_map(&run->frame);
    for (size_t i = 0; i < count; i++) {
        calls[i] = call_for_host(run, &plans[i].call);
        calls[i].context = host_sends_frame(calls[i].adapter, calls[i].verb) ? frame : value_null();
        if (run->is_traced)
            privacy_note_call(run, &plans[i].call);
    }
    record_request(run, &plans->call); /* Now, to take the failure if the run's time ends here. */
    size_t started = host_call_many(run->context.host, calls, count, at_once, answers);
    run->context.heap->budget->work_left = 0;
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            record_request(run, &plans[i].call);
        record_outcome(run, answers[i].value, answers[i].error_code, value_str(answers[i].value));
        record_duration(run, calls[i].adapter, answers[i].duration_us);
        settle(fanout, &plans[i], answers[i]);
    }
}

/* A replay also goes through the calls that were under way when one failed. */
static void run_plans(Fanout *fanout, Arena *scratch, size_t at_once)
{
    bool is_replay = fanout->run->options.replay_log.type == VALUE_LIST;
    const Plan *end = fanout->plans + (is_replay ? fanout->count : fanout->core_count);
    for (const Plan *plan = fanout->plans;
         plan < end && (!fanout->failed || replay_has_turn(fanout->run, plan->call.turn)); plan++)
        run_in_place(fanout, plan);
    if (!is_replay && !fanout->failed && fanout->core_count < fanout->count)
        run_together(fanout, scratch, at_once);
}

/* Fails the context unless every plan may start. */
static void admit(Fanout *fanout, Arena *scratch, Value plans)
{
    Run *run = fanout->run;
    if (plans.len > run->calls_left)
        context_fail(&run->context, ERR_MAX_CALLS,
                     "max_adapter_calls exceeded: fanout has %u plans, and %lld calls are left", plans.len,
                     (long long)run->calls_left);
    if (run->context.failed)
        return;
    fanout->plans = arena_alloc(scratch, plans.len, sizeof(Plan));
    fanout->results = list_of(run->context.heap, plans.items->values, plans.len);
    add_plans(fanout, plans, true);
    fanout->core_count = fanout->count;
    add_plans(fanout, plans, false);
}

/* A fanout that starts nothing is written down as one call, since a replay might not refuse it again. */
static Value record_refusal(Run *run, const AdapterCall *whole)
{
    record_request(run, whole);
    record_outcome(run, value_null(), run->context.error.code, str_from(run->context.error.message));
    return value_null();
}

Value fanout_all(Run *run, const AdapterCall *whole)
{
    Context *context = &run->context;
    if (replay_has_call(run, whole))
        return call_logged(run, whole);
    Value plans = read_plans(context, whole->count > 0 ? whole->args[0] : value_null());
    size_t at_once = read_at_once(context, whole->count > 1 ? whole->args[1] : value_null());
    if (!context->failed && plans.len == 0)
        return plans;
    CLEANUP(arena_free) Arena scratch = {.budget = context->heap->budget};
    Fanout fanout = {.run = run};
    admit(&fanout, &scratch, plans);
    if (context->failed)
        return record_refusal(run, whole);
    run->calls_left -= plans.len;
    run_plans(&fanout, &scratch, at_once);
    if (!fanout.failed)
        return fanout.results;
    Str message = value_str(fanout.failure.value);
    return context_fail(context, fanout.failure.error_code, "%.*s (fanout plan %zu)", (int)message.len,
                        message.ptr, fanout.failed->index);
}
