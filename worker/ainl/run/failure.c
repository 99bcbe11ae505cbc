/* Failures: noting where they happen, Retry and Err, and the reply's account of one. Runs in the worker. */
#include "lib/quote.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/emit/emit.h"
#include "worker/ainl/run/internal.h"

enum { USUAL_RETRY_COUNT = 3, BACKOFF_MAX_MS = 30000, STACK_SHOWN_MAX = 1000 };

Flow fail_with(Run *run, const char *code, Value message)
{
    const Activation *top = run_depth(run) ? run_top(run) : NULL;
    const Step *step = top ? top->step : NULL;
    bool is_cause = !str_starts(str_from(code), "RUNTIME_");
    run->failure = (Failure){
        .code = is_cause ? ERR_OP : code,
        .cause = is_cause                         ? code
                 : strcmp(code, ERR_ADAPTER) == 0 ? "AdapterError"
                                                  : CAUSE_OTHER,
        .message = message,
        .op = step ? ops[step->op].name : "CALL",
        .label = top ? top->label->id : run->entry_id,
        .step_index = top ? max_i64(top->visits - 1, 0) : 0,
        .place = step ? step_place(step, run->culprit) : (Place){0},
        .depth = run_depth(run),
    };
    run->context.failed = false;
    run->culprit = STR("");
    return FLOW_FAIL;
}

typedef struct {
    const Run *run;
    const Call *call;
} Blame;

static void find_culprit(const Operand *operand, void *state)
{
    Blame *blame = state;
    Str culprit = blame->run->culprit;
    context_work(&blame->run->context, 1);
    if (operand->kind == OPERAND_CALL && operand->text.ptr == culprit.ptr && operand->text.len == culprit.len)
        blame->call = &operand->call;
}

/* The first argument of the failed builtin that looks like a variable and is not one. Empty if none does. */
static Str unset_argument(const Run *run, const Step *step)
{
    Blame blame = {run, &step->call};
    call_walk(&step->call, find_culprit, &blame);
    for (size_t i = 0; blame.call->builtin && i < blame.call->count; i++) {
        const Operand *word = &blame.call->args[i];
        if (word->kind <= OPERAND_VARIABLE && !frame_has(&run->frame, word->slot) &&
            run->frame.values[word->slot].type == VALUE_STRING &&
            text_is_identifier(names_at(run->frame.names, word->slot)))
            return word->text;
    }
    return STR("");
}

Flow fail_from_context(Run *run)
{
    const Error *error = &run->context.error;
    const Step *step = run_depth(run) ? run_top(run)->step : NULL;
    bool blames_value = strcmp(error->code, CAUSE_VALUE) == 0 || strcmp(error->code, CAUSE_TYPE) == 0 ||
                        strcmp(error->code, CAUSE_JSON) == 0;
    Str unset = step && blames_value ? unset_argument(run, step) : STR("");
    AUTO_BUF Buf message = context_buf(&run->context);
    buf_add_c(&message, error->message);
    if (unset.len)
        buf_printf(&message, "; `%.*s` is not set, so it is %s", STR_ARG(unset),
                   str_starts(unset, "$") ? "null" : "its own text");
    return fail_with(run, error->code, value_string(run->context.heap, buf_str(&message)));
}

Flow fail_on_limit(Run *run, Limit limit)
{
    static const char *const codes[LIMIT_COUNT] = {
        [LIMIT_STEPS] = "RUNTIME_MAX_STEPS",
        [LIMIT_DEPTH] = "RUNTIME_MAX_DEPTH",
        [LIMIT_ADAPTER_CALLS] = ERR_MAX_CALLS,
        [LIMIT_TIME_MS] = ERR_MAX_TIME,
        [LIMIT_FRAME_BYTES] = "RUNTIME_MAX_FRAME_BYTES",
        [LIMIT_LOOP_ITERS] = "RUNTIME_MAX_LOOP_ITERS",
        [LIMIT_MEMORY_BYTES] = ERR_MAX_MEMORY,
    };
    Heap *heap = run->context.heap;
    return fail_with(run, codes[limit],
                     string_append(heap, value_string(heap, str_from(limit_names[limit])), STR(" exceeded")));
}

static bool is_limit(const char *code)
{
    return str_starts(str_from(code), "RUNTIME_MAX_") || strcmp(code, ERR_WHILE_LIMIT) == 0;
}

/* A setting that is not an integer means its default, and must not replace the failure in hand. */
static int64_t retry_setting(Run *run, const Operand *operand, int64_t fallback)
{
    int64_t setting = to_integer(&run->context, evaluate(run, operand));
    bool valid = !run->context.failed;
    run->context.failed = false;
    run->culprit = STR("");
    return valid ? setting : fallback;
}

static bool try_again(Run *run, Activation *top)
{
    const Step *retry = top->step->retry;
    int64_t count = max_i64(retry_setting(run, &retry->call.args[0], USUAL_RETRY_COUNT), 1);
    if (top->attempts >= count)
        return false;
    int64_t pause_ms = min_i64(max_i64(retry_setting(run, &retry->call.args[1], 0), 0), INT32_MAX);
    if (str_is_nocase(retry->names[1], "exponential"))
        pause_ms = min_i64(pause_ms << min_i64(top->attempts, 16), BACKOFF_MAX_MS);
    top->attempts++;
    if (top->step->op == OP_LOOP && top->wait == WAIT_BODY)
        loop_restore_item(run, top);
    if (run->is_traced)
        trace_retry(run, top, count);
    if (pause_ms && run->options.replay_log.type == VALUE_NULL)
        host_sleep(run->context.host, pause_ms);
    return true;
}

static Flow run_handler(Run *run, Activation *top, const Target *handler)
{
    top->wait = WAIT_HANDLER;
    if (handler->label && run->times_on_stack[handler->label->index]) {
        context_fail(&run->context, "RUNTIME_ERR_HANDLER_RECURSION",
                     "error handler recursion detected: handler=%.*s failing_op=%s",
                     STR_ARG(handler->label->id), ops[top->step->op].name);
        return fail_from_context(run);
    }
    frame_set(&run->frame, SLOT_ERROR, run->failure.message);
    if (run->is_traced)
        trace_handler(run, top, handler);
    return run_enter(run, handler);
}

/* A label does not catch what its own handler raises. */
Flow failure_recover(Run *run, Activation *top)
{
    bool catchable = top->step && top->wait != WAIT_HANDLER && !is_limit(run->failure.code);
    if (catchable && top->step->retry && try_again(run, top))
        return FLOW_STEP;
    if (run->is_traced && top->step && top->visits && top->wait != WAIT_HANDLER)
        trace_failure(run, top);
    const Step *err = !catchable ? NULL : top->step->on_error ? top->step->on_error : top->active_err;
    return err ? run_handler(run, top, &err->targets[0]) : FLOW_FAIL;
}

/* Of a very deep stack, only the innermost labels are shown. */
static size_t first_shown(const Failure *failure)
{
    return failure->depth - min_size(failure->depth, STACK_SHOWN_MAX);
}

static void describe(Buf *text, const Run *run)
{
    const Failure *failure = &run->failure;
    buf_add(text, value_str(failure->message));
    if (failure->place.line && failure->place.line->number) {
        buf_printf(text, " [line=%u source=", failure->place.line->number);
        quote_python(text, place_excerpt(failure->place, text->budget).source, false);
        buf_add_char(text, ']');
    }
    buf_printf(text, " [label=%.*s step=%lld op=%s stack=", STR_ARG(failure->label),
               (long long)failure->step_index, failure->op);
    for (size_t i = first_shown(failure); i < failure->depth; i++)
        buf_printf(text, "%s%.*s", i > first_shown(failure) ? "->" : "",
                   STR_ARG(run_activation(run, i)->label->id));
    buf_add_char(text, ']');
}

void emit_denial(Buf *out, const char *code)
{
    if (code == err_denied)
        emit_bool(out, "denied", true);
}

static void emit_data(Buf *out, const Failure *failure)
{
    emit_object(out, "data");
    if (strcmp(failure->code, ERR_OP) == 0 || strcmp(failure->code, ERR_ADAPTER) == 0) {
        emit_text(out, "cause_type", failure->cause);
        emit_value(out, "cause_message", failure->message);
    }
    emit_denial(out, failure->code);
    emit_position(out, failure->place);
    if (strcmp(failure->code, ERR_ADAPTER) == 0 && str_starts(value_str(failure->message), "adapter blocked"))
        emit_text(out, "user_hint",
                  "This run may not use the adapter. GET /capabilities lists those that it may.");
    emit_object_end(out);
}

void emit_failure(Buf *out, const Run *run)
{
    const Failure *failure = &run->failure;
    AUTO_BUF Buf text = {.budget = out->budget};
    describe(&text, run);
    emit_str(out, "error", buf_str(&text));
    emit_object(out, "error_structured");
    emit_text(out, "code", failure->code);
    emit_str(out, "message", buf_str(&text));
    emit_str(out, "label", failure->label);
    emit_int(out, "step_index", failure->step_index);
    emit_text(out, "op", failure->op);
    emit_list(out, "stack");
    for (size_t i = first_shown(failure); i < failure->depth; i++)
        emit_str(out, NULL, run_activation(run, i)->label->id);
    emit_list_end(out);
    emit_data(out, failure);
    emit_object_end(out);
}
