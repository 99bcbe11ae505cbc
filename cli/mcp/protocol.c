/* JSON-RPC and MCP's methods. No I/O; every byte of a message is the client's. */
#include "cli/mcp/protocol.h"

#include "cli/fields.h"
#include "lib/json.h"

#define META "io.modelcontextprotocol/"

/* A result is sent twice, once as escaped text, and the official SDK takes messages of up to 10 MiB. */
#define RESULT_MAX_BYTES (3 * MIB)

enum { BATCH_MAX = 1000 };

/* Newest first. Only the first has no `initialize`. */
static const struct Version {
    const char *name;
    bool has_batches;
    bool has_null_ids; /* As in JSON-RPC, for an id that could not be read. Later versions leave it out. */
} versions[] = {
    {.name = "2026-07-28"},
    {.name = "2025-11-25"},
    {.name = "2025-06-18", .has_null_ids = true},
    {.name = "2025-03-26", .has_null_ids = true, .has_batches = true},
    {.name = "2024-11-05", .has_null_ids = true},
};

typedef struct {
    Protocol *protocol;
    Heap *heap;
    Value params;
    Action action;
} Exchange;

static Value response_to(Heap *heap, Value id, const char *key, Value contents)
{
    Value response = value_map(heap, 3);
    field_set_text(heap, response, "jsonrpc", "2.0");
    if (id.type != VALUE_NULL)
        map_set_c(heap, response, "id", id);
    map_set_c(heap, response, key, contents);
    return response;
}

static Value error_response(Heap *heap, Value id, RpcCode code, const char *message)
{
    Value error = value_map(heap, 3);
    map_set_c(heap, error, "code", value_int(code));
    field_set_text(heap, error, "message", message);
    return response_to(heap, id, "error", error);
}

static void refuse(Exchange *exchange, RpcCode code, const char *message)
{
    Action *action = &exchange->action;
    action->kind = ACTION_RESPOND;
    action->response = error_response(exchange->heap, action->id, code, message);
    if (exchange->protocol->agreed && exchange->protocol->agreed->has_null_ids)
        map_set_c(exchange->heap, action->response, "id", action->id);
}

static void refuse_name(Exchange *exchange, RpcCode code, const char *problem, Str name)
{
    Error err;
    error_set(&err, ERR_BAD_REQUEST, "%s: %.*s", problem, STR_ARG(name));
    refuse(exchange, code, err.message);
}

static Value server_info(Heap *heap)
{
    Value info = value_map(heap, 2);
    field_set_text(heap, info, "name", "ainl");
    field_set_text(heap, info, "version", PRODUCT_VERSION);
    return info;
}

static Value result_response(Heap *heap, const Action *action, Value result)
{
    if (action->is_stateless) {
        field_set_text(heap, result, "resultType", "complete");
        map_set_c(heap, field_object(heap, result, "_meta"), META "serverInfo", server_info(heap));
    }
    return response_to(heap, action->id, "result", result);
}

static Value respond(Exchange *exchange)
{
    Value result = value_map(exchange->heap, 0);
    exchange->action.kind = ACTION_RESPOND;
    exchange->action.response = result_response(exchange->heap, &exchange->action, result);
    return result;
}

/* What we offer depends on the user's flags, which a restart can change. */
static Value respond_cacheable(Exchange *exchange)
{
    Value result = respond(exchange);
    if (exchange->action.is_stateless) {
        field_set_count(exchange->heap, result, "ttlMs", 0);
        field_set_text(exchange->heap, result, "cacheScope", "private");
    }
    return result;
}

static void add_versions(Heap *heap, Value map, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        field_append(heap, map, key, str_from(versions[i].name));
}

/* Among versions[first] and those after it. NULL if it is not. */
static const struct Version *find_version(Str name, size_t first)
{
    for (size_t i = first; i < COUNT_OF(versions); i++)
        if (str_is(name, versions[i].name))
            return &versions[i];
    return NULL;
}

static void add_offer(const Exchange *exchange, Value result)
{
    field_object(exchange->heap, field_object(exchange->heap, result, "capabilities"), "tools");
    map_set_c(exchange->heap, result, "instructions", exchange->protocol->session->instructions);
}

static void on_initialize(Exchange *exchange)
{
    Value asked = field(exchange->params, "protocolVersion");
    if (asked.type != VALUE_STRING) {
        refuse(exchange, RPC_INVALID_PARAMS, "`protocolVersion` must be a string");
        return;
    }
    const struct Version *version = find_version(value_str(asked), 1);
    exchange->protocol->agreed = version ? version : &versions[1];
    Value result = respond(exchange);
    field_set_text(exchange->heap, result, "protocolVersion", exchange->protocol->agreed->name);
    map_set_c(exchange->heap, result, "serverInfo", server_info(exchange->heap));
    add_offer(exchange, result);
}

static void on_discover(Exchange *exchange)
{
    exchange->action.is_stateless = true;
    Value result = respond_cacheable(exchange);
    add_versions(exchange->heap, result, "supportedVersions");
    add_offer(exchange, result);
}

static void on_ping(Exchange *exchange)
{
    respond(exchange);
}

static void on_list(Exchange *exchange)
{
    if (field(exchange->params, "cursor").type != VALUE_NULL) {
        refuse(exchange, RPC_INVALID_PARAMS, "the list has one page, so no cursor is valid");
        return;
    }
    Value tools = exchange->protocol->session->tools;
    Value list = value_list(exchange->heap, map_len(tools));
    for (size_t i = 0; i < map_len(tools); i++)
        list = list_append(exchange->heap, list, map_at(tools, i).value);
    map_set_c(exchange->heap, respond_cacheable(exchange), "tools", list);
}

static void on_call(Exchange *exchange)
{
    Action *action = &exchange->action;
    action->tool = field_text(exchange->params, "name");
    action->arguments = field(exchange->params, "arguments");
    if (action->arguments.type == VALUE_NULL)
        action->arguments = value_map(exchange->heap, 0);
    Value *count = map_find(exchange->protocol->session->call_counts, action->tool);
    if (!count) {
        refuse_name(exchange, RPC_INVALID_PARAMS, "Unknown tool", action->tool);
    } else if (action->arguments.type != VALUE_MAP) {
        refuse(exchange, RPC_INVALID_PARAMS, "`arguments` must be an object");
    } else {
        action->kind = ACTION_CALL;
        count->integer++;
    }
}

static const struct Method {
    const char *name;
    void (*serve)(Exchange *exchange);
    bool needs_version;
} methods[] = {
    {"initialize", on_initialize, false},   {"ping", on_ping, false},
    {"server/discover", on_discover, true}, {"tools/list", on_list, true},
    {"tools/call", on_call, true},
};

static void refuse_version(Exchange *exchange, Value version)
{
    refuse(exchange, RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
    Value data = field_object(exchange->heap, field(exchange->action.response, "error"), "data");
    add_versions(exchange->heap, data, "supported");
    map_set_c(exchange->heap, data, "requested", version);
}

/* False, having refused the request, unless it says or has agreed on a version that we speak. */
static bool admit_version(Exchange *exchange, const struct Method *method)
{
    Value meta = field(exchange->params, "_meta");
    Value version = field(meta, META "protocolVersion");
    exchange->action.is_stateless = version.type != VALUE_NULL;
    if (version.type == VALUE_NULL && (exchange->protocol->agreed || !method->needs_version))
        return true;
    if (version.type == VALUE_STRING && !find_version(value_str(version), 0))
        refuse_version(exchange, version);
    else if (version.type != VALUE_STRING || field(meta, META "clientCapabilities").type != VALUE_MAP)
        refuse(exchange, RPC_INVALID_PARAMS,
               "send `initialize` first, or give " META "protocolVersion and " META
               "clientCapabilities in `_meta`");
    return exchange->action.kind == ACTION_NONE;
}

static void serve_request(Exchange *exchange, Str name)
{
    const struct Method *method = methods;
    while (method < methods + COUNT_OF(methods) && !str_is(name, method->name))
        method++;
    if (method == methods + COUNT_OF(methods))
        refuse_name(exchange, RPC_METHOD_NOT_FOUND, "Method not found", name);
    else if (exchange->action.is_in_batch && method->serve == on_initialize)
        refuse(exchange, RPC_INVALID_REQUEST, "`initialize` cannot be part of a batch");
    else if (exchange->params.type != VALUE_MAP && exchange->params.type != VALUE_NULL)
        refuse(exchange, RPC_INVALID_PARAMS, "`params` must be an object");
    else if (admit_version(exchange, method))
        method->serve(exchange);
}

static Value usable_id(Value id)
{
    return id.type == VALUE_STRING || id.type == VALUE_INT || id.type == VALUE_LONG_INT ? id : value_null();
}

/* We send no requests, so a response is dropped; an answer to it could start a quarrel without end. */
static void serve(Exchange *exchange, Value message)
{
    Value method = field(message, "method");
    bool has_id = map_find(message, STR("id")) != NULL;
    exchange->action.id = usable_id(field(message, "id"));
    exchange->params = field(message, "params");
    if (method.type == VALUE_NULL && (map_find(message, STR("result")) || map_find(message, STR("error"))))
        return;
    if (!str_is(field_text(message, "jsonrpc"), "2.0") || method.type != VALUE_STRING ||
        (has_id && exchange->action.id.type == VALUE_NULL))
        refuse(exchange, RPC_INVALID_REQUEST,
               "a message is one object with \"jsonrpc\": \"2.0\", a `method`, and a string or integer as "
               "any `id`");
    else if (has_id)
        serve_request(exchange, value_str(method));
    else if (str_is(value_str(method), "notifications/cancelled"))
        exchange->action = (Action){ACTION_CANCEL, usable_id(field(exchange->params, "requestId")),
                                    .reason = field_text(exchange->params, "reason")};
}

static void read_message(Reading reading, Value message, bool is_in_batch)
{
    Exchange exchange = {reading.protocol, reading.heap, .action.is_in_batch = is_in_batch};
    serve(&exchange, message);
    reading.take(reading.context, &exchange.action);
}

void protocol_refuse(Reading reading, RpcCode code, const char *message)
{
    Exchange exchange = {reading.protocol, .heap = reading.heap};
    refuse(&exchange, code, message);
    reading.take(reading.context, &exchange.action);
}

void protocol_read(Reading reading, Str line)
{
    const struct Version *agreed = reading.protocol->agreed;
    Value parsed = value_null();
    Error err;
    if (str_trim(line).len == 0)
        return;
    if (!json_read(reading.heap, line, &parsed, &err))
        protocol_refuse(reading, RPC_PARSE_ERROR, err.message);
    else if (list_len(parsed) == 0 || !agreed || !agreed->has_batches)
        read_message(reading, parsed, false);
    else if (list_len(parsed) > BATCH_MAX)
        protocol_refuse(reading, RPC_INVALID_REQUEST, "a batch may have 1,000 messages");
    else
        for (size_t i = 0; i < list_len(parsed); i++)
            read_message(reading, list_at(parsed, i), true);
}

/* Many parsers refuse a lone surrogate, and with it the message. json_write has no other use for `\ud`. */
static void replace_surrogates(Buf *json)
{
    for (size_t at = 0; at < json->len; at += json->ptr[at] == '\\' ? 2 : 1)
        if (json->ptr[at] == '\\' && str_starts(str_skip(buf_str(json), at), "\\ud"))
            memcpy(json->ptr + at + strlen("\\u"), (char[]){'f', 'f', 'f', 'd'}, 4);
}

void protocol_write(Buf *out, Value message)
{
    Error err;
    if (!json_write(out, message, JSON_LOSSY, &err))
        fatal("%s", err.message);
    replace_surrogates(out);
    buf_add_char(out, '\n');
}

Value protocol_tool_response(Heap *heap, const Action *call, Value result)
{
    AUTO_BUF Buf text = {.budget = heap->budget};
    Error err;
    if (!json_write_at_most(&text, result, JSON_LOSSY, RESULT_MAX_BYTES, &err)) {
        error_set(&err, "result_too_large", "the call %s, but its result is larger than the limit of %zu MiB",
                  field_is_true(result, "ok") ? "succeeded" : "failed", RESULT_MAX_BYTES / MIB);
        return protocol_tool_response(heap, call, service_failure(heap, &err));
    }
    Value content = value_map(heap, 2);
    field_set_text(heap, content, "type", "text");
    map_set_c(heap, content, "text", value_string(heap, buf_str(&text)));
    Value wrapped = value_map(heap, 3);
    map_set_c(heap, wrapped, "content", list_of(heap, &content, 1));
    map_set_c(heap, wrapped, "structuredContent", result);
    map_set_c(heap, wrapped, "isError", value_bool(!field_is_true(result, "ok")));
    return result_response(heap, call, wrapped);
}

Value protocol_call_failure(Heap *heap, const Action *call, const char *message)
{
    return error_response(heap, call->id, RPC_INTERNAL_ERROR, message);
}
