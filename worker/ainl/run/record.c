/*
 * Recording calls and replaying them. Runs in the worker; a replay log is a tenant's, like any other input.
 *
 * An entry is {adapter, target, args} and either `result`, or `error` and `error_code`. Nothing in it is
 * masked, since a replay needs the real values. `inline` marks the calls that upstream leaves out of its
 * recordings.
 */
#include "lib/sort.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/run/internal.h"

void record_request(Run *run, const AdapterCall *call)
{
    Buf *out = journal_begin(&run->recorder.journal);
    if (!out)
        return;
    emit_object(out, NULL);
    emit_str(out, "adapter", call->adapter);
    emit_str(out, "target", call->verb);
    emit_value(out, "args", list_of(run->context.heap, call->args, call->count));
    if (call->is_inline)
        emit_bool(out, "inline", true);
    if (call->turn)
        emit_int(out, "fanout", call->turn);
    journal_commit(&run->recorder.journal);
    run->recorder.entry_is_open = true;
}

void record_outcome(Run *run, Value result, const char *code, Str message)
{
    Journal *journal = &run->recorder.journal;
    if (!run->recorder.entry_is_open)
        return;
    journal->text.len = journal->committed;
    emit_value(&journal->text, "result", code ? value_null() : result);
    if (code) {
        emit_str(&journal->text, "error", message);
        emit_text(&journal->text, "error_code", code);
        emit_denial(&journal->text, code);
    }
    emit_object_end(&journal->text);
    journal_commit(journal);
    run->recorder.entry_is_open = false;
}

void record_interruption(Run *run)
{
    record_outcome(run, value_null(), run->failure.code, value_str(run->failure.message));
}

/* Equal, or equal once written down, as infinity is. */
static bool same_as_recorded(const Run *run, Value value, Value recorded)
{
    Context quiet = {.heap = run->context.heap};
    if (values_equal(&quiet, value, recorded))
        return true;
    AUTO_BUF Buf ours = context_buf(&quiet);
    AUTO_BUF Buf theirs = context_buf(&quiet);
    emit_value_at_most(&theirs, NULL, recorded, JSON_SORTED, SIZE_MAX);
    return emit_value_at_most(&ours, NULL, value, JSON_SORTED, theirs.len) &&
           str_equal(buf_str(&ours), buf_str(&theirs));
}

static bool is_inline(Value entry)
{
    return is_truthy(map_get(entry, STR("inline")));
}

static bool names_call(Value entry, const AdapterCall *call)
{
    return str_equal(value_str(map_get(entry, STR("adapter"))), call->adapter) &&
           str_equal(value_str(map_get(entry, STR("target"))), call->verb) &&
           is_inline(entry) == call->is_inline;
}

/* Upstream reads a quoted number or bool as one, and passes "" to a dotted call that has no arguments. */
static bool same_arguments(const Run *run, const AdapterCall *call, Value recorded)
{
    Value first = list_at(recorded, 0);
    if (call->count == 0 && list_len(recorded) == 1)
        return first.type == VALUE_STRING && first.len == 0;
    bool same = call->count == list_len(recorded);
    for (size_t i = 0; same && i < call->count; i++) {
        Value given = call->args[i];
        bool was_converted = given.type == VALUE_STRING && list_at(recorded, i).type != VALUE_STRING;
        same = same_as_recorded(run, was_converted ? word_value(run->context.heap, given) : given,
                                list_at(recorded, i));
    }
    return same;
}

static Value replay_failure(Run *run, Value entry)
{
    static const char *const codes[] = {
        ERR_ADAPTER, ERR_MAX_CALLS, ERR_MAX_TIME, ERR_MAX_MEMORY, ERR_TOOL_DENIED, CAUSE_TYPE,
        CAUSE_VALUE, CAUSE_INDEX,   CAUSE_ZERO,   CAUSE_OVERFLOW, CAUSE_JSON,      CAUSE_OTHER,
    };
    size_t known = COUNT_OF(codes) - 1;
    while (known > 0 && !str_is(value_str(map_get(entry, STR("error_code"))), codes[known]))
        known--;
    Str message = value_str(map_get(entry, STR("error")));
    const char *code = is_truthy(map_get(entry, STR("denied"))) ? err_denied : codes[known];
    return context_fail(&run->context, code, "%.*s", (int)min_size(message.len, KIB), message.ptr);
}

static bool is_repeatable(const AdapterCall *call)
{
    return str_is(call->adapter, "core") && !call->refusal && !(call->builtin && call->builtin->impure);
}

/*
 * What core can work out again, it does: the result may share dicts with its arguments, and a copy would
 * not.
 */
static Value replay_result(Run *run, const AdapterCall *call, Value recorded)
{
    if (!is_repeatable(call))
        return recorded;
    Value computed = call_perform(run, call);
    bool agrees = !run->context.failed && same_as_recorded(run, computed, recorded);
    run->context.failed = false;
    return agrees ? computed : recorded;
}

/*
 * Upstream records neither failures nor inline calls, so their absence is no mismatch. The log does not
 * move on.
 */
static Value replay_unrecorded(Run *run, const AdapterCall *call, Value entry)
{
    Context *context = &run->context;
    if (call->is_inline && !is_inline(entry)) {
        if (call->builtin)
            return call_perform(run, call);
        return str_is(call->adapter, "queue") ? value_string(context->heap, STR("queued")) : value_null();
    }
    if (is_repeatable(call))
        call_perform(run, call);
    if (entry.type == VALUE_NULL)
        return context_fail(context, ERR_ADAPTER, "replay exhausted: no recorded call is left for %.*s.%.*s",
                            STR_ARG(call->adapter), STR_ARG(call->verb));
    Str adapter = value_str(map_get(entry, STR("adapter")));
    Str verb = value_str(map_get(entry, STR("target")));
    return context_fail(context, ERR_ADAPTER,
                        "replay mismatch: call %zu was recorded as %.*s.%.*s, and is now %.*s.%.*s%s",
                        run->recorder.replayed + 1, STR_ARG(adapter), STR_ARG(verb), STR_ARG(call->adapter),
                        STR_ARG(call->verb), names_call(entry, call) ? " with other arguments" : "");
}

bool replay_has_call(const Run *run, const AdapterCall *call)
{
    Value entry = list_at(run->options.replay_log, run->recorder.replayed);
    return names_call(entry, call) && same_arguments(run, call, map_get(entry, STR("args")));
}

static Value replay(Run *run, const AdapterCall *call)
{
    Value entry = list_at(run->options.replay_log, run->recorder.replayed);
    if (!replay_has_call(run, call))
        return replay_unrecorded(run, call, entry);
    run->recorder.replayed++;
    if (map_get(entry, STR("error")).type == VALUE_STRING)
        return replay_failure(run, entry);
    return replay_result(run, call, map_get(entry, STR("result")));
}

bool replay_has_turn(const Run *run, uint32_t turn)
{
    Value recorded = map_get(list_at(run->options.replay_log, run->recorder.replayed), STR("fanout"));
    return recorded.type == VALUE_INT && recorded.integer == turn;
}

Value call_logged(Run *run, const AdapterCall *call)
{
    const Context *context = &run->context;
    record_request(run, call);
    Value result = run->options.replay_log.type == VALUE_LIST ? replay(run, call) : call_perform(run, call);
    record_outcome(run, result, context->failed ? context->error.code : NULL,
                   str_from(context->error.message));
    return result;
}

void record_duration(Run *run, Str adapter, int64_t microseconds)
{
    const Adapter *row = catalog_find(adapter);
    if (!row || catalog_id(row) >= ADAPTER_PROVIDED_COUNT)
        return;
    Buf *durations = &run->recorder.durations[catalog_id(row)];
    durations->budget = run->context.heap->budget;
    buf_add_bytes(durations, &microseconds, sizeof microseconds);
}

static int by_duration(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return *(const int64_t *)a <= *(const int64_t *)b ? -1 : 1;
}

void emit_latencies(Buf *out, Run *run)
{
    emit_object(out, "adapter_p95_ms");
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++) {
        int64_t *durations = (int64_t *)run->recorder.durations[id].ptr;
        size_t count = run->recorder.durations[id].len / sizeof *durations;
        if (count && sort_stable(durations, count, sizeof *durations, by_duration, out->budget))
            emit_milliseconds(out, catalog_at(id)->name, durations[(count * 95 - 1) / 100]);
    }
    emit_object_end(out);
}
