/* JSON calls to a service. Distrusts its answers: any bytes, under any status, come out as one kind of
 * object. */
#include "cli/service/service.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/terminal.h"
#include "cli/service/local_client.h"
#include "lib/json.h"
#include "messages/protocol.h"

static bool open_private(Service *service, const Invocation *invocation, LocalNeeds needs, Error *err)
{
    Launch launch;
    if (local_settings(invocation, needs, &launch, err))
        service->private_socket = local_process_start(launch, err);
    return service->private_socket >= 0;
}

static bool load_token(Service *service, const char *path, Error *err)
{
    Value token = value_string(service->heap, str_from(getenv("AINL_TOKEN")));
    if (path && !input_read_text(service->heap, path, &token, err))
        return false;
    if (!path && token.len == 0)
        return true;
    if (!client_set_token(&service->client, str_trim(value_str(token)), err))
        return error_set(err, err->code, "%s: %s", path ? path : "AINL_TOKEN", err->message);
    if (!service->client.encrypted && !service->client.on_this_machine)
        terminal_say("warning: the token travels unencrypted to %s", service->client.base_url);
    return true;
}

bool service_open(Service *service, const Invocation *invocation, LocalNeeds needs, Error *err)
{
    *service = (Service){.heap = invocation->heap, .private_socket = -1};
    if (!invocation->server)
        return open_private(service, invocation, needs, err);
    if (!client_open(&service->client, invocation->server, err))
        options_refuse(&invocation->usage, "%s: %s",
                       flag_value(invocation, FLAG_SERVER) ? "--server" : "AINL_SERVER", err->message);
    return load_token(service, flag_value(invocation, FLAG_TOKEN_FILE), err);
}

void service_close(Service *service)
{
    client_close(&service->client);
    close_fd(&service->private_socket);
    local_process_stop();
}

Value service_failure(Heap *heap, const Error *err)
{
    Value failure = value_map(heap, 3);
    map_set_c(heap, failure, "ok", value_bool(false));
    field_set_text(heap, failure, "error", err->message);
    field_set_text(heap, failure, "error_kind", err->code);
    return failure;
}

/* `detail` is a policy refusal, a sentence, or a list of problems with the body. A program's own failure has
 * none. */
static Value refusal(Heap *heap, long status, Value answer)
{
    bool is_programs = status == 422 && !map_find(answer, STR("detail"));
    Value detail = is_programs ? answer : field(answer, "detail");
    if (detail.type == VALUE_MAP) {
        map_set_c(heap, detail, "ok", value_bool(false));
        return detail;
    }
    Str reason = detail.type == VALUE_LIST ? field_text(list_at(detail, 0), "msg") : value_str(detail);
    Error err;
    error_set(&err, ERR_SERVICE, "the service refused the request (HTTP %ld): %.*s", status, STR_ARG(reason));
    Value failure = service_failure(heap, &err);
    field_copy(heap, failure, answer, "code");
    map_set_c(heap, failure, "http_status", value_int(status));
    return failure;
}

static bool encode(Value body, Buf *bytes, Error *err)
{
    if (body.type == VALUE_STRING)
        buf_add(bytes, value_str(body));
    else if (body.type != VALUE_NULL && !json_write(bytes, body, JSON_NON_FINITE, err))
        return false;
    return bytes->len <= REQUEST_MAX_BYTES ||
           error_set(err, ERR_INPUT_TOO_LARGE, "the request is larger than the limit of %zu MiB",
                     REQUEST_MAX_BYTES / MIB);
}

static bool exchange(const Service *service, Request request, Response *response, Error *err)
{
    return service->private_socket >= 0 ? local_client_send(service->private_socket, request, response, err)
                                        : client_send(&service->client, request, response, err);
}

static bool decode(Heap *heap, const Response *response, Value *answer, Error *err)
{
    return (json_read(heap, buf_str(&response->body), answer, err) && answer->type == VALUE_MAP) ||
           error_set(err, ERR_SERVICE,
                     "the answer (HTTP %ld) is not a JSON object; is that an ainl-supervisor?",
                     response->status);
}

Value service_call(const Service *service, Request request, Value body)
{
    Heap *heap = service->heap;
    AUTO_BUF Buf bytes = {.budget = heap->budget};
    Error err;
    if (!encode(body, &bytes, &err))
        return service_failure(heap, &err);
    request.body = buf_str(&bytes);
    request.headers = request.headers ? request.headers : service->headers;
    request.is_text = body.type == VALUE_STRING;
    Response response = {.body.budget = heap->budget};
    Value answer = value_null();
    bool answered = exchange(service, request, &response, &err) && decode(heap, &response, &answer, &err);
    buf_free(&response.body);
    if (!answered)
        return service_failure(heap, &err);
    return response.status / 100 == 2 ? answer : refusal(heap, response.status, answer);
}

Value service_call_once(const Invocation *invocation, LocalNeeds needs, Request request, Value body)
{
    CLEANUP(service_close) Service service;
    Error err;
    return service_open(&service, invocation, needs, &err) ? service_call(&service, request, body)
                                                           : service_failure(invocation->heap, &err);
}
