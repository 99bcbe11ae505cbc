/*
 * The ptc_runner adapter: sends PTC-Lisp, with the run's public variables, to the runner that the operator
 * chose. A runner that fails gives `ok: false` for the workflow to act on. Only a mistake or a denial raises.
 */
#include "adapters/adapters.h"

#include "adapters/ptc_envelope.h"

static Str setting(const Call *call, const char *key)
{
    return document_str(json_object_object_get(call->settings, key));
}

static bool is_set(const Call *call, const char *key)
{
    return json_object_get_boolean(json_object_object_get(call->settings, key));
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
        ptc_envelope_reply(call, is_success(response), response->status, response->body);
    else if (response->outcome == CALL_FAILED)
        ptc_envelope_failure(call, 0, response->problem, (Str){0});
    else
        call_fail(call, response->outcome, "%s", response->problem);
}

static void on_run_exit(Call *call, const CommandResult *result)
{
    if (result->exit_status == 0 && !result->problem)
        ptc_envelope_reply(call, true, 0, result->output);
    else
        ptc_envelope_failure(call, result->exit_status,
                             result->problem ? result->problem : "the runner command failed", result->errors);
}

static void run_mock(Call *call, Str lisp)
{
    AUTO_BUF Buf envelope = {0};
    size_t code_points = 0;
    for (size_t i = 0; i < lisp.len; i++)
        code_points += (lisp.ptr[i] & 0xC0) != 0x80;
    buf_add_c(&envelope, "{\"ok\":true,\"runtime\":\"ptc_runner\",\"result\":{\"mock\":true,\"value\":");
    json_write_string(&envelope, lisp);
    buf_printf(&envelope,
               "},\"beam_metrics\":{},\"traces\":[{\"event\":\"ptc_runner.mock\",\"lisp_len\":%zu}]}",
               code_points);
    call_succeed(call, buf_str(&envelope));
}

static bool read_budget(Value given, int64_t *budget)
{
    if (given.type == VALUE_FLOAT && given.real >= 0 && given.real < 0x1p62)
        given = value_int((int64_t)given.real);
    *budget = given.integer;
    return (given.type == VALUE_INT || str_to_int(str_trim(value_str(given)), budget)) && *budget >= 0;
}

/* On failure it has ended the call. */
static bool encode_request(Call *call, Buf *request)
{
    Value lisp = call_arg(call, 0);
    Value signature = call_arg(call, 1);
    int64_t budget = 0;
    bool has_budget = call_arg(call, 2).type != VALUE_NULL;
    if (lisp.type != VALUE_STRING || str_trim(value_str(lisp)).len == 0 ||
        (signature.type != VALUE_STRING && signature.type != VALUE_NULL) ||
        (has_budget && !read_budget(call_arg(call, 2), &budget))) {
        call_fail(call, CALL_BAD_ARGUMENTS,
                  "ptc_runner.RUN takes a program, then optionally a signature and a subagent_budget of zero "
                  "or more");
        return false;
    }
    Value document = value_map(call->heap, 4);
    map_set_c(call->heap, document, "lisp", lisp);
    map_set_c(call->heap, document, "context",
              call->context.type == VALUE_MAP ? call->context : value_map(call->heap, 0));
    if (signature.len)
        map_set_c(call->heap, document, "signature", signature);
    if (has_budget)
        map_set_c(call->heap, document, "subagent_budget",
                  value_int(min_i64(budget, call->grant->limits[LIMIT_SUBAGENT_BUDGET])));
    return call_write_public(call, document, NULL, JSON_COMPACT, request);
}

static void run(Call *call)
{
    AUTO_BUF Buf request = {.budget = call->heap->budget};
    if (!encode_request(call, &request))
        return;
    if (is_set(call, "mock"))
        run_mock(call, value_str(call_arg(call, 0)));
    else if (is_set(call, "command"))
        call_command(call, buf_str(&request), on_run_exit);
    else
        ask_runner(call, HTTP_POST, setting(call, "url"), buf_str(&request), on_run_response);
}

/* `kept` holds the status of the health check that came before. */
static void on_metrics(Call *call, const HttpResponse *response)
{
    int status = 0;
    memcpy(&status, call->kept.ptr, sizeof status);
    ptc_envelope_health(call, true, status, is_success(response) ? response->body : STR(""));
}

static void on_health(Call *call, const HttpResponse *response)
{
    Str metrics_url = setting(call, "metrics_url");
    buf_add_bytes(&call->kept, &response->status, sizeof response->status);
    if (response->outcome != CALL_OK && response->outcome != CALL_FAILED)
        call_fail(call, response->outcome, "%s", response->problem);
    else if (is_success(response) && metrics_url.len && !call->kept.failed)
        ask_runner(call, HTTP_GET, metrics_url, STR(""), on_metrics);
    else
        ptc_envelope_health(call, is_success(response), response->status, STR(""));
}

static void on_health_exit(Call *call, const CommandResult *result)
{
    ptc_envelope_health(call, result->exit_status == 0 && !result->problem, result->exit_status, STR(""));
}

static void health(Call *call)
{
    if (is_set(call, "mock"))
        call_succeed(
            call,
            STR("{\"ok\":true,\"runtime\":\"ptc_runner\",\"status_code\":200,"
                "\"result\":{\"beam_status\":\"running\",\"mock\":true},"
                "\"beam_metrics\":{\"heap_bytes\":0,\"reductions\":0,\"exec_time_ms\":0,\"pid\":\"mock\"},"
                "\"traces\":[{\"event\":\"ptc_runner.health.mock\"}]}"));
    else if (setting(call, "url").len)
        ask_runner(call, HTTP_GET, setting(call, "url"), STR(""), on_health);
    else /* A command has no health endpoint. It is healthy if it can evaluate nil. */
        call_command(call, STR("{\"lisp\":\"nil\",\"context\":{}}"), on_health_exit);
}

void ptc_runner_start(Call *call)
{
    if (!is_set(call, "mock") && !is_set(call, "command") && !setting(call, "url").len)
        call_fail(call, CALL_FAILED,
                  "ptc_runner has no runner: the operator sets AINL_PTC_RUNNER_URL, AINL_PTC_RUNNER_CMD or "
                  "AINL_PTC_RUNNER_MOCK");
    else if (call->verb == PTC_RUN)
        run(call);
    else
        health(call);
}
