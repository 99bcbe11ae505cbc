/* Talking to a runner. Runs in the broker; the runner's reply is not trusted to have any shape. */
#include "adapters/runner.h"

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

static Value envelope_new(const Call *call, Heap *heap, bool ok, int status_code, Value result, Value reply)
{
    Value traces = map_get(reply, STR("traces"));
    Value envelope = value_map(heap, 7);
    map_set_c(heap, envelope, "ok", value_bool(ok));
    map_set_c(heap, envelope, "runtime", text(heap, call->adapter->name));
    map_set_c(heap, envelope, "status_code", value_int(status_code));
    map_set_c(heap, envelope, "result", result);
    if (catalog_id(call->adapter) == ADAPTER_PTC_RUNNER) {
        map_set_c(heap, envelope, "beam_metrics",
                  normal_metrics(heap, nearby(heap, reply, STR("beam_metrics"))));
        map_set_c(heap, envelope, "beam_telemetry", nearby(heap, reply, STR("beam_telemetry")));
    }
    static const char *const optional[] = {"prints", "warnings"};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (list_len(map_get(reply, str_from(optional[i]))))
            map_set_c(heap, envelope, optional[i], map_get(reply, str_from(optional[i])));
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

void runner_fail(Call *call, int status_code, const char *problem, Str errors)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Heap *heap = &scratch.heap;
    Value result = value_map(heap, 2);
    map_set_c(heap, result, "error", text(heap, problem));
    if (errors.ptr)
        map_set_c(heap, result, "stderr", value_string(heap, str_trim(errors)));
    send_envelope(call, &scratch, envelope_new(call, heap, false, status_code, result, value_null()));
}

void runner_answer(Call *call, bool ok, int status_code, Str reply)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parsed;
    Error err;
    if (!json_read(&scratch.heap, reply, &parsed, &err)) {
        error_set(&err, ERR_ADAPTER, "the runner's reply is not JSON (%s): %.*s", err.message,
                  STR_ARG(reply));
        runner_fail(call, status_code, err.message, (Str){0});
        return;
    }
    Value own_verdict = map_get(parsed, STR("ok"));
    const Value *result = map_find(parsed, STR("result"));
    ok &= own_verdict.type != VALUE_BOOL || own_verdict.boolean;
    send_envelope(call, &scratch,
                  envelope_new(call, &scratch.heap, ok, status_code, result ? *result : parsed, parsed));
}

void runner_answer_health(Call *call, bool ok, int status_code, Str metrics)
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
    send_envelope(call, &scratch, envelope_new(call, heap, ok, status_code, result, reply));
}

/* A member of the operator's settings for this adapter, or NULL. */
static json_object *call_setting(const Call *call, const char *key)
{
    return json_object_object_get(json_object_object_get(call->settings, call->adapter->name), key);
}

static Str url_of(const Call *call)
{
    return document_str(call_setting(call, "url"));
}

static bool has_command(const Call *call)
{
    return json_object_get_boolean(call_setting(call, "command"));
}

bool runner_is_mock(const Call *call)
{
    return json_object_get_boolean(call_setting(call, "mock"));
}

bool runner_is_outside(const Call *call)
{
    return has_command(call) || url_of(call).len;
}

bool runner_encode(Call *call, Value request, Buf *out)
{
    map_set_c(call->heap, request, "context",
              call->context.type == VALUE_MAP ? call->context : value_map(call->heap, 0));
    return call_write_public(call, request, NULL, JSON_COMPACT, out);
}

static bool is_success(const HttpResponse *response)
{
    return response->outcome == CALL_OK && response->status / 100 == 2;
}

static void ask_runner(Call *call, HttpVerb verb, Str url, Str body, HttpDone *done)
{
    HttpRequest request = {
        .verb = verb,
        .url = url,
        .content_type = body.len ? "application/json" : NULL,
        .body = body,
        .timeout_ms = call->narrowing->http_timeout_ms,
        .operators = true,
    };
    call_http(call, &request, done);
}

static void on_run_response(Call *call, const HttpResponse *response)
{
    if (response->outcome == CALL_OK)
        runner_answer(call, is_success(response), response->status, response->body);
    else if (response->outcome == CALL_FAILED)
        runner_fail(call, 0, response->problem, (Str){0});
    else
        call_fail(call, response->outcome, "%s", response->problem);
}

static void on_run_exit(Call *call, const CommandResult *result)
{
    if (result->exit_status == 0 && !result->problem)
        runner_answer(call, true, 0, result->output);
    else
        runner_fail(call, result->exit_status,
                    result->problem ? result->problem : "the runner command failed", result->errors);
}

void runner_send(Call *call, Str request)
{
    if (has_command(call))
        call_command(call, request, on_run_exit);
    else
        ask_runner(call, HTTP_POST, url_of(call), request, on_run_response);
}

/* `kept` holds the status of the health check that came before. */
static void on_metrics(Call *call, const HttpResponse *response)
{
    int status = 0;
    memcpy(&status, call->kept.ptr, sizeof status);
    runner_answer_health(call, true, status, is_success(response) ? response->body : STR(""));
}

static void on_health(Call *call, const HttpResponse *response)
{
    Str metrics_url = document_str(call_setting(call, "metrics_url"));
    buf_add_bytes(&call->kept, &response->status, sizeof response->status);
    if (response->outcome != CALL_OK && response->outcome != CALL_FAILED)
        call_fail(call, response->outcome, "%s", response->problem);
    else if (is_success(response) && metrics_url.len && !call->kept.failed)
        ask_runner(call, HTTP_GET, metrics_url, STR(""), on_metrics);
    else
        runner_answer_health(call, is_success(response), response->status, STR(""));
}

static void on_health_exit(Call *call, const CommandResult *result)
{
    runner_answer_health(call, result->exit_status == 0 && !result->problem, result->exit_status, STR(""));
}

void runner_check_health(Call *call)
{
    if (url_of(call).len)
        ask_runner(call, HTTP_GET, url_of(call), STR(""), on_health);
    else /* A command has no health endpoint. It is healthy if it can evaluate nil. */
        call_command(call, STR("{\"lisp\":\"nil\",\"context\":{}}"), on_health_exit);
}
