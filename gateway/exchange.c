/* What a request may make us hold, and the form of its reply. Runs in the gateway; distrusts every client. */
#include "gateway/exchange.h"

#include "lib/json.h"

#include <microhttpd.h>
#include <unistr.h>

#define BUFFERS_MAX_BYTES (1024 * MIB)
#define STRANGER_BUFFERS_MAX_BYTES (128 * MIB)
#define STRANGER_MAX_BYTES (4 * MIB) /* For a caller whose token is checked only once the body is here. */

static const Refusal too_large = {
    413, "REQUEST_TOO_LARGE",
    "The request's body is larger than the limit: 32 MiB, or 4 MiB with a workflow's token"};
const Refusal exchange_no_room = {503, "BUFFERS_FULL",
                                  "The service is holding too many requests; try again shortly"};
const Refusal exchange_not_found = {404, "NOT_FOUND", "Not Found"};

static const char json_media_type[] = "application/json";

/* For whatever a browser might show or run. */
static const char *const page_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-cache"},
};

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->handle, MHD_HEADER_KIND, name);
}

const char *exchange_argument(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->handle, MHD_GET_ARGUMENT_KIND, name);
}

static Budget *buffers_of(const Exchange *exchange)
{
    return exchange->account ? &exchange->account->buffers : &exchange->gateway->stranger_buffers;
}

static size_t body_max_bytes(const Exchange *exchange)
{
    return exchange->account ? REQUEST_MAX_BYTES : STRANGER_MAX_BYTES;
}

Refusal exchange_begin_body(Exchange *exchange)
{
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    int64_t bytes = 0;
    exchange->body = (Buf){.budget = buffers_of(exchange)};
    return !length || (str_to_int(str_from(length), &bytes) && (size_t)bytes <= body_max_bytes(exchange))
               ? (Refusal){0}
               : too_large;
}

Refusal exchange_add_body(Exchange *exchange, Str more)
{
    Buf *body = &exchange->body;
    if (more.len > body_max_bytes(exchange) - body->len)
        return too_large;
    buf_add(body, more);
    const Gateway *gateway = exchange->gateway;
    bool is_crowded = exchange->account ? gateway->buffers.used_bytes > BUFFERS_MAX_BYTES
                                        : gateway->stranger_buffers.used_bytes > STRANGER_BUFFERS_MAX_BYTES;
    return body->failed || (is_crowded && body->len > SMALL_MESSAGE_BYTES) ? exchange_no_room : (Refusal){0};
}

bool exchange_expect_json(Exchange *exchange, Str body)
{
    Error err;
    if (json_check(body, &err))
        return true;
    bool unreadable = strcmp(err.code, ERR_TOO_DEEP) == 0 || u8_check((const uint8_t *)body.ptr, body.len);
    exchange_refuse(exchange, (Refusal){unreadable ? 400 : 422, err.code, err.message});
    return false;
}

bool exchange_expect_object(Exchange *exchange, Str body)
{
    if (!exchange_expect_json(exchange, body))
        return false;
    if (str_starts(str_trim(body), "{"))
        return true;
    exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "the body must be a JSON object"});
    return false;
}

void exchange_reply(Exchange *exchange, unsigned status, Str json)
{
    exchange_reply_as(exchange, status, json_media_type, json);
}

void exchange_reply_as(Exchange *exchange, unsigned status, const char *media_type, Str body)
{
    exchange->status = status;
    exchange->media_type = media_type;
    exchange->run_to_stop = NULL;
    exchange->reply = (Buf){0};
    buf_add(&exchange->reply, body);
    buf_free(&exchange->body);
    /* Work that is done is answered. The reply is counted, so it is new requests that are refused. */
    exchange->reply.budget = buffers_of(exchange);
    budget_account(exchange->reply.budget, 0, exchange->reply.capacity);
    exchange->on_reply(exchange);
}

/* Counts the refusal, and gives its body. */
static json_object *describe(const Exchange *exchange, Refusal refusal)
{
    Metrics *metrics = &exchange->gateway->metrics;
    metrics_count_error(metrics, exchange->account ? metrics_series(exchange->account) : &metrics->strangers,
                        str_from(refusal.code));
    json_object *document = document_new();
    document_set_text(document, "detail", str_from(refusal.detail));
    document_set_text(document, "code", str_from(refusal.code));
    return document;
}

/* The one more header that a status calls for, as a name and a value; or NULLs. */
static const char *const *header_for(unsigned status)
{
    static const char *const headers[][2] = {
        {NULL, NULL}, {"Retry-After", "1"}, {"WWW-Authenticate", "Bearer"}};
    return headers[status == 429 || status == 503 ? 1 : status == 401 ? 2 : 0];
}

void exchange_refuse(Exchange *exchange, Refusal refusal)
{
    AUTO_JSON json_object *document = describe(exchange, refusal);
    exchange_reply(exchange, refusal.status, document_text(document));
}

void exchange_write_refusal(const Exchange *exchange, Refusal refusal, Buf *out)
{
    AUTO_JSON json_object *document = describe(exchange, refusal);
    Str json = document_text(document);
    const char *const *header = header_for(refusal.status);
    buf_printf(out, "HTTP/1.1 %u %s\r\nConnection: close\r\n", refusal.status,
               MHD_get_reason_phrase_for(refusal.status));
    if (header[0])
        buf_printf(out, "%s: %s\r\n", header[0], header[1]);
    buf_printf(out, "Content-Type: %s\r\nContent-Length: %zu\r\n\r\n", json_media_type, json.len);
    if (!str_is(str_from(exchange->method), MHD_HTTP_METHOD_HEAD))
        buf_add(out, json);
}

bool exchange_queue_reply(const Exchange *exchange)
{
    const Buf *reply = &exchange->reply;
    struct MHD_Response *response =
        reply->failed ? NULL
                      : MHD_create_response_from_buffer(reply->len, reply->ptr, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return false;
    bool ok = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->media_type);
    for (size_t i = 0; exchange->media_type != json_media_type && i < COUNT_OF(page_headers); i++)
        ok = ok && MHD_add_response_header(response, page_headers[i][0], page_headers[i][1]);
    if (exchange->gateway->is_draining)
        ok = ok && MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    const char *const *header = header_for(exchange->status);
    if (header[0])
        ok = ok && MHD_add_response_header(response, header[0], header[1]);
    ok = ok && MHD_queue_response(exchange->handle, exchange->status, response);
    MHD_destroy_response(response);
    return ok;
}
