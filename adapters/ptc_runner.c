/*
 * The ptc_runner adapter: sends PTC-Lisp, with the run's public variables, to the operator's runner if there
 * is one, and otherwise to our own evaluator in a fresh worker. A runner that fails is never replaced by
 * ours.
 */
#include "adapters/adapters.h"

#include "adapters/runner.h"
#include "lib/utf8.h"

static void run_mock(Call *call, Str lisp)
{
    AUTO_BUF Buf envelope = {0};
    buf_add_c(&envelope, "{\"ok\":true,\"runtime\":\"ptc_runner\",\"result\":{\"mock\":true,\"value\":");
    json_write_string(&envelope, lisp);
    buf_printf(&envelope,
               "},\"beam_metrics\":{},\"traces\":[{\"event\":\"ptc_runner.mock\",\"lisp_len\":%zu}]}",
               utf8_length(lisp));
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
    if (lisp.type != VALUE_STRING || str_trim(value_str(lisp)).len == 0) {
        call_fail(call, CALL_BAD_ARGUMENTS, "ptc_runner.RUN takes a program as text, and was given %s",
                  lisp.type == VALUE_STRING ? "an empty one" : value_type_name(lisp));
        return false;
    }
    if ((signature.type != VALUE_STRING && signature.type != VALUE_NULL) ||
        (has_budget && !read_budget(call_arg(call, 2), &budget))) {
        call_fail(call, CALL_BAD_ARGUMENTS,
                  "ptc_runner.RUN takes a program, then optionally a signature and a subagent_budget of zero "
                  "or more");
        return false;
    }
    Value document = value_map(call->heap, 4);
    map_set_c(call->heap, document, "lisp", lisp);
    if (signature.len)
        map_set_c(call->heap, document, "signature", signature);
    if (has_budget)
        map_set_c(call->heap, document, "subagent_budget",
                  value_int(min_i64(budget, call->grant->limits[LIMIT_SUBAGENT_BUDGET])));
    return runner_encode(call, document, request);
}

static void on_evaluated(Call *call, int status, Str reply)
{
    runner_answer(call, status == 200, status, reply);
}

static void run(Call *call)
{
    AUTO_BUF Buf request = {.budget = call->heap->budget};
    if (!encode_request(call, &request))
        return;
    if (runner_is_mock(call))
        run_mock(call, value_str(call_arg(call, 0)));
    else if (runner_is_outside(call))
        runner_send(call, buf_str(&request));
    else
        call_nested(call, STR(""), buf_str(&request), on_evaluated);
}

static void on_nil_evaluated(Call *call, int status, Str reply)
{
    runner_answer_health(call, status == 200, status, reply);
}

void ptc_runner_start(Call *call)
{
    if (call->verb == PTC_RUN)
        run(call);
    else if (runner_is_mock(call))
        call_succeed(
            call,
            STR("{\"ok\":true,\"runtime\":\"ptc_runner\",\"status_code\":200,"
                "\"result\":{\"beam_status\":\"running\",\"mock\":true},"
                "\"beam_metrics\":{\"heap_bytes\":0,\"reductions\":0,\"exec_time_ms\":0,\"pid\":\"mock\"},"
                "\"traces\":[{\"event\":\"ptc_runner.health.mock\"}]}"));
    else if (runner_is_outside(call))
        runner_check_health(call);
    else
        call_nested(call, STR(""), STR("{\"lisp\":\"nil\"}"), on_nil_evaluated);
}
