/* Building ptc_runner's envelope. Runs in the broker; the runner's reply is not trusted to have any shape. */
#include "adapters/ptc_envelope.h"

static Value text(Heap *heap, const char *string)
{
    return value_string(heap, str_from(string));
}

/* Runners name the same figures in two ways. */
static Value normal_metrics(Heap *heap, Value given)
{
    static const char *const names[][2] = {{"heap_bytes", "heap"},
                                           {"reductions", "reductions"},
                                           {"exec_time_ms", "execution_time_ms"},
                                           {"pid", "process_id"}};
    Value metrics = value_map(heap, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Value *found = map_find(given, str_from(names[i][0]));
        found = found ? found : map_find(given, str_from(names[i][1]));
        if (found)
            map_set_c(heap, metrics, names[i][0], *found);
    }
    return metrics;
}

/* An object that stands beside the result or inside it; else an empty one. */
static Value nearby(Heap *heap, Value reply, Str key)
{
    Value found = map_get(reply, key);
    found = map_len(found) ? found : map_get(map_get(reply, STR("result")), key);
    return found.type == VALUE_MAP ? found : value_map(heap, 0);
}

static Value envelope_new(Heap *heap, bool ok, int status_code, Value result, Value reply)
{
    Value traces = map_get(reply, STR("traces"));
    Value envelope = value_map(heap, 7);
    map_set_c(heap, envelope, "ok", value_bool(ok));
    map_set_c(heap, envelope, "runtime", text(heap, "ptc_runner"));
    map_set_c(heap, envelope, "status_code", value_int(status_code));
    map_set_c(heap, envelope, "result", result);
    map_set_c(heap, envelope, "beam_metrics", normal_metrics(heap, nearby(heap, reply, STR("beam_metrics"))));
    map_set_c(heap, envelope, "beam_telemetry", nearby(heap, reply, STR("beam_telemetry")));
    map_set_c(heap, envelope, "traces", traces.type == VALUE_LIST ? traces : value_list(heap, 0));
    return envelope;
}

static void send_envelope(Call *call, const Scratch *scratch, Value envelope)
{
    if (scratch->budget.spent)
        call_fail(call, CALL_FAILED, "the runner's reply is too large");
    else
        call_succeed_with(call, envelope);
}

void ptc_envelope_failure(Call *call, int status_code, const char *problem, Str errors)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Heap *heap = &scratch.heap;
    Value result = value_map(heap, 2);
    map_set_c(heap, result, "error", text(heap, problem));
    if (errors.ptr)
        map_set_c(heap, result, "stderr", value_string(heap, str_trim(errors)));
    send_envelope(call, &scratch, envelope_new(heap, false, status_code, result, value_null()));
}

void ptc_envelope_reply(Call *call, bool ok, int status_code, Str reply)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parsed;
    Error err;
    if (!json_read(&scratch.heap, reply, &parsed, &err)) {
        error_set(&err, ERR_ADAPTER, "the runner's reply is not JSON (%s): %.*s", err.message,
                  STR_ARG(reply));
        ptc_envelope_failure(call, status_code, err.message, (Str){0});
        return;
    }
    Value own_verdict = map_get(parsed, STR("ok"));
    const Value *result = map_find(parsed, STR("result"));
    ok &= own_verdict.type != VALUE_BOOL || own_verdict.boolean;
    send_envelope(call, &scratch,
                  envelope_new(&scratch.heap, ok, status_code, result ? *result : parsed, parsed));
}

void ptc_envelope_health(Call *call, bool ok, int status_code, Str metrics)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Heap *heap = &scratch.heap;
    Value figures;
    Error err;
    if (!json_read(heap, metrics, &figures, &err))
        figures = value_null();
    Value event = value_map(heap, 1);
    Value result = value_map(heap, 1);
    Value reply = value_map(heap, 2);
    map_set_c(heap, event, "event", text(heap, "ptc_runner.health"));
    map_set_c(heap, result, "beam_status", text(heap, ok ? "running" : "degraded"));
    map_set_c(heap, reply, "traces", list_of(heap, &event, 1));
    map_set_c(heap, reply, "beam_metrics",
              map_find(figures, STR("beam_metrics")) ? map_get(figures, STR("beam_metrics")) : figures);
    send_envelope(call, &scratch, envelope_new(heap, ok, status_code, result, reply));
}
