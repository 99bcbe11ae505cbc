/*
 * Holding a runner's result to a `# signature:` comment. Runs in the worker, so it is the same for every
 * runner; the envelope's contents are the runner's, and may have any shape.
 */
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/shapes.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/run/internal.h"

enum { ATTEMPTS_MAX = 3 };

static bool is_set(Value envelope, const char *key)
{
    return is_truthy(map_get(envelope, str_from(key)));
}

static Value only(Heap *heap, const char *violation)
{
    return list_of(heap, (Value[]){value_string(heap, str_from(violation))}, 1);
}

static Value violations_of(Heap *heap, const struct Shape *shape, Value envelope)
{
    if (!shape)
        return only(heap, "the signature is malformed");
    if (!is_set(envelope, "ok"))
        return only(heap, "the call failed, so there is no result");
    return shape_violations(heap, shape, map_get(envelope, STR("result")));
}

/* A label may return what is no envelope, or one that others hold and that must not change. */
Value envelope_judged(Run *run, const Annotation *annotation, Value envelope)
{
    Heap *heap = run->context.heap;
    if (!map_find(envelope, STR("ok")) || !map_find(envelope, STR("result")))
        return envelope;
    Value violations = violations_of(heap, annotation->shape, envelope);
    Value judged = value_map(heap, map_len(envelope) + 2);
    for (size_t i = 0; i < map_len(envelope); i++)
        map_set(heap, judged, map_at(envelope, i).key, map_at(envelope, i).value);
    map_set_c(heap, judged, "signature_ok", value_bool(list_len(violations) == 0));
    map_set_c(heap, judged, "signature_violations", violations);
    return judged;
}

/* A mock, and our own evaluator, would only give the same result again. */
static bool may_differ(Value envelope)
{
    Value event = map_get(list_at(map_get(envelope, STR("traces")), 0), STR("event"));
    Value evaluator = map_get(map_get(envelope, STR("beam_telemetry")), STR("evaluator"));
    return !text_among(value_str(event), "ptc_runner.mock llm_query.mock") &&
           !str_is(value_str(evaluator), "ainl-supervisor");
}

/* A program's only effects are its tools. A runner need not report those, so the text is searched too. */
static bool may_have_had_effect(const Run *run, const AdapterCall *call, Value envelope)
{
    Value traces = map_get(envelope, STR("traces"));
    context_work(&run->context, list_len(traces));
    for (size_t i = 0; i < list_len(traces); i++)
        if (is_set(list_at(traces, i), "tool") ||
            str_starts(value_str(map_get(list_at(traces, i), STR("event"))), "tool"))
            return true;
    return str_is(call->adapter, "ptc_runner") && call->count &&
           text_find(value_str(call->args[0]), STR("tool/"), run->context.heap->budget) != TEXT_NOT_FOUND;
}

Value call_to_signature(Run *run, const Annotation *annotation, const AdapterCall *call)
{
    for (int64_t attempt = 1;; attempt++, run->calls_left--) {
        Value envelope = envelope_judged(run, annotation, call_accounted(run, call));
        bool is_mismatch = annotation->shape && is_set(envelope, "ok") && !is_set(envelope, "signature_ok");
        if (!is_mismatch || attempt == ATTEMPTS_MAX || run->calls_left <= 0 || !may_differ(envelope) ||
            may_have_had_effect(run, call, envelope))
            return envelope;
        if (run->is_traced)
            trace_signature_retry(run, attempt + 1);
    }
}
