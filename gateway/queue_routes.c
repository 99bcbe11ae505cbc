/*
 * Each request becomes one call on a broker session, so it meets the same grant, firewall and quota as a
 * workflow's. Runs in the gateway. A message's payload is checked to be JSON, and is not otherwise parsed
 * here.
 */
#include "gateway/queue_routes.h"

#include "gateway/broker_link.h"
#include "gateway/store_link.h"
#include "lib/json.h"

#include <stdio.h>

enum { ANSWER_MS = 30000 };

static const Refusal unavailable = {503, "STORE_UNAVAILABLE",
                                    "The queue did not answer; the request may or may not have taken effect"};

typedef struct {
    Exchange *exchange;
    const char *result_key;
    Channel *session;
} Pending;

static void reply_with_result(const Pending *pending, Str result, Str withheld)
{
    AUTO_BUF Buf reply = {0};
    buf_printf(&reply, "{\"ok\":true,\"%s\":", pending->result_key);
    buf_add(&reply, result);
    buf_add_c(&reply, withheld.len ? ",\"withheld\":" : "");
    buf_add(&reply, withheld);
    buf_add_char(&reply, '}');
    Error err;
    if (json_check(buf_str(&reply), &err))
        exchange_reply(pending->exchange, 200, buf_str(&reply));
    else
        exchange_refuse(pending->exchange, (Refusal){500, ERR_INTERNAL, err.message});
}

static bool on_result(void *owner, Message *message)
{
    Pending *pending = owner;
    size_t text_bytes =
        message->body.len - min_size(message->body.len, (size_t)message->head.status.tail_bytes);
    Str text = str_slice(message->body, 0, text_bytes);
    if (message->head.status.status == CALL_OK)
        reply_with_result(pending, text, str_skip(message->body, text_bytes));
    else
        exchange_refuse_for(pending->exchange, (CallStatus)message->head.status.status, text);
    channel_close(&pending->session);
    free(pending);
    return true;
}

static void on_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    exchange_refuse(((Pending *)owner)->exchange, unavailable);
    free(owner);
}

/* `argument` is JSON, or empty. */
static void call_queue(Exchange *exchange, QueueVerb verb, Str name, Str argument, const char *result_key)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_CALL_RESULT] = {on_result}};
    static const Peer peer = {handlers, on_closed};
    int session = broker_open_for_account(exchange->account, ANSWER_MS);
    if (session < 0) {
        exchange_refuse(exchange, unavailable);
        return;
    }
    AUTO_BUF Buf body = {0};
    buf_add_c(&body, "[[");
    json_write_string(&body, name);
    buf_add_c(&body, argument.len ? "," : "");
    buf_add(&body, argument);
    Message message = {
        .type = MSG_CALL, .head.call.adapter = "queue", .body = buf_str(&body), .tail = STR("],null]")};
    snprintf(message.head.call.verb, sizeof message.head.call.verb, "%s",
             catalog_at(ADAPTER_QUEUE)->verbs[verb].name);
    Pending *pending = must(malloc(sizeof *pending));
    *pending =
        (Pending){exchange, result_key, channel_open(exchange->gateway->loop, session, &peer, pending)};
    if (!channel_send(pending->session, &message)) {
        channel_close(&pending->session);
        on_closed(pending, false);
    }
}

/* For a body such as {"receipt": "…"}, or none. */
static void call_with_option(Exchange *exchange, QueueVerb verb, Str name, const char *option,
                             const char *result_key)
{
    Str body = exchange->body.len ? buf_str(&exchange->body) : STR("{}");
    Error err;
    error_set(&err, ERR_BAD_REQUEST, "the body is larger than %zu bytes", OPTIONS_MAX_BYTES);
    AUTO_JSON json_object *options = body.len <= OPTIONS_MAX_BYTES ? document_parse(body, &err) : NULL;
    if (options)
        call_queue(exchange, verb, name, document_text(json_object_object_get(options, option)), result_key);
    else
        exchange_refuse(exchange, (Refusal){422, err.code, err.message});
}

void queue_route_put(Exchange *exchange, Str name)
{
    Str payload = str_without_bom(buf_str(&exchange->body));
    if (payload.len > CALL_MAX_BYTES - OPTIONS_MAX_BYTES)
        exchange_refuse(
            exchange, (Refusal){413, "REQUEST_TOO_LARGE", "The message is larger than the limit of 16 MiB"});
    else if (exchange_expect_json(exchange, payload))
        call_queue(exchange, QUEUE_PUT, name, payload, "id");
}

void queue_route_get(Exchange *exchange, Str name)
{
    call_with_option(exchange, QUEUE_GET, name, "visibility_timeout_s", "message");
}

void queue_route_ack(Exchange *exchange, Str name)
{
    call_with_option(exchange, QUEUE_ACK, name, "receipt", "acked");
}

void queue_route_len(Exchange *exchange, Str name)
{
    call_queue(exchange, QUEUE_LEN, name, STR(""), "length");
}
