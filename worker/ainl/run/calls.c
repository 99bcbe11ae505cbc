/* Adapter calls: their arguments, the gate, and the way out to the broker. Runs in the worker. */
#include "worker/ainl/data/display.h"
#include "worker/ainl/run/internal.h"

/* A Retry on a step further down the stack repeats this call too. */
static bool author_retries(const Run *run)
{
    context_work(&run->context, run_depth(run));
    for (size_t i = 0; i < run_depth(run); i++)
        if (run_activation(run, i)->step->retry && run_activation(run, i)->wait != WAIT_HANDLER)
            return true;
    return false;
}

HostCall call_for_host(Run *run, const AdapterCall *call)
{
    return (HostCall){
        .adapter = call->adapter,
        .verb = call->verb,
        .args = list_of(run->context.heap, call->args, call->count),
        .author_retries = author_retries(run),
    };
}

static Value ask_host(Run *run, const AdapterCall *call)
{
    Context *context = &run->context;
    HostCall request = call_for_host(run, call);
    if (host_sends_frame(call->adapter, call->verb))
        request.context = frame_to_map(&run->frame);
    Value result = value_null();
    context->failed = !host_call(context->host, &request, &result, &context->error);
    context->heap->budget->work_left = 0; /* Time has passed that no unit of work stands for. */
    return result;
}

Value call_perform(Run *run, const AdapterCall *call)
{
    Context *context = &run->context;
    if (call->refusal)
        return context_fail(context, call->refusal->code, "%.*s", (int)call->refusal->message.len,
                            call->refusal->message.ptr);
    if (call->builtin)
        return builtin_apply(context, call->builtin, call->args, call->count);
    if (str_is(call->adapter, "core"))
        return context_fail(context, CAUSE_OTHER, "unsupported core builtin target: %.*s",
                            STR_ARG(call->verb));
    return ask_host(run, call);
}

/* A cache, queue or transaction step passes its declared name first, and a cache's key is text. */
static Value arguments_of(Run *run, const Step *step)
{
    Context *context = &run->context;
    bool is_cache = step->op == OP_CACHE_GET || step->op == OP_CACHE_SET;
    Value args = value_list(context->heap, step->call.count + 2);
    if (ops[step->op].declaration)
        args = list_append(context->heap, args, value_string(context->heap, step->names[0]));
    context_work(context, step->call.count);
    for (size_t i = 0; i < (step->op == OP_CACHE_GET ? 1 : step->call.count); i++) {
        Value value = evaluate(run, &step->call.args[i]);
        args = list_append(context->heap, args, is_cache && i == 0 ? to_string(context, value) : value);
    }
    int64_t ttl_s = 0;
    if (step->op == OP_CACHE_SET)
        args = list_append(context->heap, args, value_int(str_to_int(step->names[1], &ttl_s) ? ttl_s : 0));
    return args;
}

Value call_accounted(Run *run, const AdapterCall *call)
{
    if (run->is_traced)
        privacy_note_call(run, call);
    int64_t started_us = now_us();
    Value result = run->is_logged ? call_logged(run, call) : call_perform(run, call);
    record_duration(run, call->adapter, now_us() - started_us);
    return result;
}

Value call_for_step(Run *run, const Step *step)
{
    Value args = arguments_of(run, step);
    if (run->context.failed)
        return value_null();
    AdapterCall call = {step->use.adapter,
                        step->verb,
                        args.items->values,
                        args.len,
                        step->call.builtin,
                        step->refusal.code ? &step->refusal : NULL,
                        .is_inline = step->op != OP_R};
    if (!call.refusal && step_fans_out(step))
        return fanout_all(run, &call);
    return step->annotation ? call_to_signature(run, step->annotation, &call) : call_accounted(run, &call);
}

/*
 * A function is logged if it is really a verb of core, as upstream has it, or if a replay could not repeat
 * it.
 */
Value call_for_function(Run *run, const Call *call, const Value *args)
{
    const Builtin *builtin = call->builtin;
    bool is_prefixed = str_starts(call->name, "core.");
    Str verb = str_skip(call->name, is_prefixed ? strlen("core.") : 0);
    bool is_verb = is_prefixed && !(builtin->spellings & AS_PREFIXED && str_is(verb, builtin->name));
    if (!is_verb && !builtin->impure)
        return builtin_apply(&run->context, builtin, args, call->count);
    return call_logged(run,
                       &(AdapterCall){STR("core"), verb, args, call->count, builtin, .is_inline = !is_verb});
}
