/* The http and bridge adapters: a call's arguments become a request, and the response becomes AINL's
 * envelope. */
#include "adapters/adapters.h"

static bool http_is_json(Str content_type)
{
    Str type = str_trim(str_cut(&content_type, ';'));
    return str_is_nocase(type, "application/json") ||
           (type.len > 5 && str_is_nocase(str_skip(type, type.len - 5), "+json"));
}

static void write_body(Buf *envelope, const HttpResponse *response)
{
    Str json = str_without_bom(response->body);
    Error err;
    if (http_is_json(response->content_type) && json_check(json, &err))
        buf_add(envelope, json);
    else
        json_write_string(envelope, response->body);
}

static void on_response(Call *call, const HttpResponse *response)
{
    if (response->outcome != CALL_OK) {
        call_fail(call, response->outcome, "%s", response->problem);
        return;
    }
    if (response->status >= 400) {
        call_fail(call, CALL_FAILED, "http status error: %d", response->status);
        return;
    }
    AUTO_BUF Buf envelope = {0};
    buf_printf(&envelope, "{\"ok\":%s,\"status\":%d,\"status_code\":%d,\"error\":null,\"body\":",
               response->status < 300 ? "true" : "false", response->status, response->status);
    write_body(&envelope, response);
    buf_add_c(&envelope, ",\"headers\":");
    buf_add(&envelope, response->headers);
    buf_add_c(&envelope, ",\"url\":");
    json_write_string(&envelope, buf_str(&call->kept));
    buf_add_char(&envelope, '}');
    call_succeed(call, buf_str(&envelope));
}

static bool labelled_json(Value headers)
{
    for (size_t i = 0; i < map_len(headers); i++)
        if (str_is_nocase(value_str(map_at(headers, i).key), "Content-Type") &&
            http_is_json(value_str(map_at(headers, i).value)))
            return true;
    return false;
}

/* Text that its author labels as JSON is a JSON body too. It goes as written if it can hide no key. */
static bool encode_json_text(Call *call, Str text, Buf *body)
{
    Value parsed;
    Error err;
    AUTO_BUF Buf whole = {.budget = body->budget};
    if (!json_read(call->heap, text, &parsed, &err) || !json_write(&whole, parsed, JSON_SPACED, &err)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "the http body is labelled as JSON, but is not: %s", err.message);
        return false;
    }
    if (!call_write_public(call, parsed, "body", JSON_SPACED, body))
        return false;
    /* A repeated key can hide a private one from the parse, so the text itself is searched as well. */
    bool may_hide = memmem(text.ptr, text.len, "\"_", 2) || memmem(text.ptr, text.len, "\"\\u005", 6);
    if (whole.len == body->len && !may_hide) {
        body->len = 0;
        buf_add(body, text);
    }
    return true;
}

/* On failure it has ended the call. */
static bool encode_body(Call *call, HttpRequest *request, Buf *body)
{
    Value value = call_arg(call, 1);
    bool is_container = value.type == VALUE_MAP || value.type == VALUE_LIST;
    if (value.type != VALUE_NULL)
        request->content_type = is_container ? "application/json" : "text/plain; charset=utf-8";
    if (value.type == VALUE_STRING && value.len && labelled_json(request->headers))
        return encode_json_text(call, value_str(value), body);
    if (value.type == VALUE_STRING || value.type == VALUE_NULL) {
        buf_add(body, value_str(value));
        return true;
    }
    return call_write_public(call, value, "body", JSON_SPACED, body);
}

/* The envelope's `url` is the call's first argument. */
static void send_request(Call *call, HttpRequest *request)
{
    AUTO_BUF Buf body = {.budget = call->heap->budget};
    if (request->verb >= HTTP_POST && !encode_body(call, request, &body))
        return;
    if (body.failed) {
        call_fail(call, CALL_FAILED, "the http body is too large");
        return;
    }
    request->body = buf_str(&body);
    buf_add(&call->kept, value_str(call_arg(call, 0)));
    call_http(call, request, on_response);
}

void http_start(Call *call)
{
    bool has_body = call->verb >= HTTP_POST;
    HttpRequest request = {
        .verb = (HttpVerb)call->verb,
        .url = value_str(call_arg(call, 0)),
        .headers = call_arg(call, has_body ? 2 : 1),
        .timeout_ms = call->narrowing->http_timeout_ms,
    };
    if (call_read_seconds(call, call_arg(call, has_body ? 3 : 2), "timeout_s", &request.timeout_ms))
        send_request(call, &request);
}

/* The workflow knows the endpoint by its name only, and is never shown its URL. */
void bridge_start(Call *call)
{
    Str name = value_str(call_arg(call, 0));
    Str url = document_str(document_get(call->tenant->bridges, name));
    if (url.len)
        send_request(call, &(HttpRequest){HTTP_POST, url, .timeout_ms = call->narrowing->http_timeout_ms,
                                          .operators = true});
    else
        call_fail(call, call_denial(call, "unknown_endpoint"),
                  "bridge has no endpoint '%.*s'; the operator names them", STR_ARG(name));
}
