/*
 * The llm and llm_query adapters. The operator's model endpoint speaks OpenAI's chat completions API, and
 * gets the prompt alone. An llm_query runner, if one is set, also gets the run's public variables.
 */
#include "adapters/adapters.h"

#include "adapters/runner.h"
#include "lib/utf8.h"

static json_object *model_setting(const Call *call, const char *key)
{
    return json_object_object_get(json_object_object_get(call->settings, "llm"), key);
}

/* A provider's message on a bad key quotes part of that key, so for those only its code is passed on. */
static void explain_refusal(const HttpResponse *response, Value reply, Value headers, Error *err)
{
    Value error = map_get(reply, STR("error"));
    Str code = value_str(map_get(error, map_get(error, STR("code")).len ? STR("code") : STR("type")));
    Str message = response->status == 401 || response->status == 403
                      ? STR("the operator's key was refused")
                      : value_str(map_get(error, STR("message")));
    Str retry_after = value_str(map_get(headers, STR("retry-after")));
    error_set(err, ERR_ADAPTER, "llm error %d (%.*s): %.*s", response->status, STR_ARG(code),
              STR_ARG(message));
    if (retry_after.len)
        error_set(err, ERR_ADAPTER, "%s; retry after %.*s s", err->message, STR_ARG(retry_after));
}

/* {content, usage, model, provider, finish_reason}. */
static bool read_completion(Heap *heap, const HttpResponse *response, Value *completion, Error *err)
{
    Value reply = value_null();
    Value headers = value_null();
    if (response->outcome != CALL_OK)
        return error_set(err, ERR_ADAPTER, "%s", response->problem);
    bool is_json = json_read(heap, response->body, &reply, err);
    if (response->status != 200) {
        explain_refusal(response, is_json ? reply : value_null(),
                        json_read(heap, response->headers, &headers, err) ? headers : value_null(), err);
        return false;
    }
    Value choice = list_at(map_get(reply, STR("choices")), 0);
    Value message = map_get(choice, STR("message"));
    if (!is_json || map_get(message, STR("content")).type != VALUE_STRING)
        return error_set(err, ERR_ADAPTER, "llm error: the reply has no content. %.*s",
                         STR_ARG(value_str(map_get(message, STR("refusal")))));
    *completion = value_map(heap, 5);
    map_set_c(heap, *completion, "content", map_get(message, STR("content")));
    map_set_c(heap, *completion, "usage", map_get(reply, STR("usage")));
    map_set_c(heap, *completion, "model", map_get(reply, STR("model")));
    map_set_c(heap, *completion, "provider", value_string(heap, STR("openai_compatible")));
    map_set_c(heap, *completion, "finish_reason", map_get(choice, STR("finish_reason")));
    return true;
}

/* Models put JSON in a Markdown code block even when they are asked not to. */
static Str without_fence(Str content)
{
    Str text = str_trim(content);
    if (!str_starts(text, "```") || !str_ends(text, "\n```"))
        return content;
    text.len -= strlen("```");
    str_cut(&text, '\n');
    return text;
}

/* A model that was asked for JSON has its object as the result; any other text is under `text`. */
static void answer_query(Call *call, Heap *heap, Str content)
{
    Value result;
    Error err;
    if (!json_read(heap, without_fence(content), &result, &err) || result.type != VALUE_MAP) {
        result = value_map(heap, 1);
        map_set_c(heap, result, "text", value_string(heap, content));
    }
    Value reply = value_map(heap, 1);
    map_set_c(heap, reply, "result", result);
    AUTO_BUF Buf json = {0};
    if (call_write_whole(call, reply, &json))
        runner_answer(call, true, 200, buf_str(&json));
}

static void answer(Call *call, const HttpResponse *response, bool is_query)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value completion = value_null();
    Error err;
    bool ok = read_completion(&scratch.heap, response, &completion, &err);
    if (ok && is_query)
        answer_query(call, &scratch.heap, value_str(map_get(completion, STR("content"))));
    else if (ok)
        call_succeed_with(call, completion);
    else if (is_query)
        runner_fail(call, response->status, err.message, (Str){0});
    else
        call_fail(call, CALL_FAILED, "%s", err.message);
}

static void on_completion(Call *call, const HttpResponse *response)
{
    answer(call, response, false);
}

static void on_query_completion(Call *call, const HttpResponse *response)
{
    answer(call, response, true);
}

/* The model is the operator's choice, since the operator pays for it. It may take as long as the run has. */
static void ask_model(Call *call, Value messages, Value max_tokens, HttpDone *done)
{
    Str url = document_str(model_setting(call, "url"));
    if (url.len == 0) {
        call_fail(call, CALL_FAILED, "%s has no endpoint: the operator sets `llm` in the configuration",
                  call->adapter->name);
        return;
    }
    AUTO_BUF Buf body = {.budget = call->heap->budget};
    buf_add_c(&body, "{\"model\":");
    json_write_string(&body, document_str(model_setting(call, "model")));
    if (max_tokens.type == VALUE_INT)
        buf_printf(&body, ",\"max_tokens\":%lld", (long long)max_tokens.integer);
    buf_add_c(&body, ",\"messages\":[");
    for (size_t i = 0; i < list_len(messages); i++) {
        buf_add_c(&body, i ? ",{\"role\":" : "{\"role\":");
        json_write_string(&body, value_str(map_get(list_at(messages, i), STR("role"))));
        buf_add_c(&body, ",\"content\":");
        json_write_string(&body, value_str(map_get(list_at(messages, i), STR("content"))));
        buf_add_char(&body, '}');
    }
    buf_add_c(&body, "]}");
    call_http(call,
              &(HttpRequest){HTTP_POST, url, .content_type = "application/json", .body = buf_str(&body),
                             .timeout_ms = INT32_MAX, .operators = true, .to_model = true},
              done);
}

static Value user_says(Heap *heap, Value prompt)
{
    Value message = value_map(heap, 2);
    map_set_c(heap, message, "role", value_string(heap, STR("user")));
    map_set_c(heap, message, "content", prompt);
    return list_of(heap, &message, 1);
}

static bool is_message(Value message)
{
    Str role = value_str(map_get(message, STR("role")));
    return (str_is(role, "system") || str_is(role, "user") || str_is(role, "assistant")) &&
           map_get(message, STR("content")).type == VALUE_STRING;
}

void llm_chat_start(Call *call)
{
    Value messages = call_arg(call, 0);
    bool ok = list_len(messages) > 0;
    for (size_t i = 0; i < list_len(messages); i++)
        ok &= is_message(list_at(messages, i));
    if (ok)
        ask_model(call, messages, value_null(), on_completion);
    else
        call_fail(call, CALL_BAD_ARGUMENTS,
                  "each message needs a role (system, user or assistant) and a content that is text");
}

/* On failure it has ended the call. */
static bool check_arguments(Call *call, Value prompt, Value max_tokens)
{
    if (prompt.type == VALUE_STRING && prompt.len &&
        (max_tokens.type == VALUE_NULL || (max_tokens.type == VALUE_INT && max_tokens.integer > 0)))
        return true;
    call_fail(call, CALL_BAD_ARGUMENTS,
              "%s needs a prompt that is text, and a max_tokens, if any, above zero", call->adapter->name);
    return false;
}

void llm_start(Call *call)
{
    if (check_arguments(call, call_arg(call, 0), call_arg(call, 1)))
        ask_model(call, user_says(call->heap, call_arg(call, 0)), call_arg(call, 1), on_completion);
}

static void query_mock(Call *call, Value prompt)
{
    AUTO_BUF Buf reply = {0};
    buf_add_c(&reply, "{\"result\":{\"mock\":true,\"text\":");
    json_write_string(&reply, value_str(string_append(call->heap, value_string(call->heap, STR("MOCK:")),
                                                      value_str(prompt))));
    buf_printf(&reply, "},\"traces\":[{\"event\":\"llm_query.mock\",\"prompt_len\":%zu}]}",
               utf8_length(value_str(prompt)));
    runner_answer(call, true, 200, buf_str(&reply));
}

static void query_runner(Call *call)
{
    static const char *const names[] = {"prompt", "model", "max_tokens"};
    Value request = value_map(call->heap, 4);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (call_arg(call, i).type != VALUE_NULL)
            map_set_c(call->heap, request, names[i], call_arg(call, i));
    AUTO_BUF Buf json = {.budget = call->heap->budget};
    if (runner_encode(call, request, &json))
        runner_send(call, buf_str(&json));
}

void llm_query_start(Call *call)
{
    if (!check_arguments(call, call_arg(call, 0), call_arg(call, 2)))
        return;
    if (runner_is_mock(call))
        query_mock(call, call_arg(call, 0));
    else if (runner_is_outside(call))
        query_runner(call);
    else
        ask_model(call, user_says(call->heap, call_arg(call, 0)), call_arg(call, 2), on_query_completion);
}
