/*
 * Asking the store (declared in store.h). Runs in the gateway and the broker. The store serves in order, so
 * each tenant may have only so much before it at once. The rest waits here, where it delays nobody else.
 */
#include "messages/store.h"

enum { SENT_MAX = 128, FLOW_BUCKETS = COUNT_OF(((StoreClient *)0)->flows) };

#define SENT_MAX_BYTES (4 * MIB)
#define HELD_MAX_BYTES (128 * MIB)

/* One tenant's requests that have no answer yet. */
typedef struct StoreFlow {
    LIST_ENTRY(StoreFlow) link;
    STAILQ_HEAD(, StoreRequest) held;
    size_t held_bytes, sent, sent_bytes;
    size_t answer_bytes; /* Of its recent answers, which its next are taken to resemble. */
    Str tenant;
    char bytes[];
} StoreFlow;

struct StoreRequest {
    STAILQ_ENTRY(StoreRequest) link; /* In its flow's `held`, and then in the client's `pending`. */
    StoreFlow *flow;
    StoreOperation operation;
    Buf body;
    size_t bytes;
    bool is_sent;
    StoreDone *done;
    void *context;
};

static StoreFlow *flow_of(StoreClient *client, Str tenant)
{
    size_t bucket = str_hash(tenant) % FLOW_BUCKETS;
    StoreFlow *flow = LIST_FIRST(&client->flows[bucket]);
    while (flow && !str_equal(flow->tenant, tenant))
        flow = LIST_NEXT(flow, link);
    if (flow)
        return flow;
    flow = must(calloc(1, sizeof *flow + tenant.len));
    flow->tenant = (Str){memcpy(flow->bytes, tenant.ptr, tenant.len), tenant.len};
    flow->answer_bytes = SENT_MAX_BYTES / 16; /* Until we know better. */
    STAILQ_INIT(&flow->held);
    LIST_INSERT_HEAD(&client->flows[bucket], flow, link);
    return flow;
}

static bool may_send(const StoreFlow *flow)
{
    return flow->sent == 0 ||
           (flow->sent < SENT_MAX && flow->sent_bytes + flow->sent * flow->answer_bytes < SENT_MAX_BYTES);
}

/* If a send fails the link is lost, and its end then answers all that is pending. */
static void send_held(StoreClient *client, StoreFlow *flow)
{
    while (!STAILQ_EMPTY(&flow->held) && may_send(flow)) {
        StoreRequest *request = STAILQ_FIRST(&flow->held);
        STAILQ_REMOVE_HEAD(&flow->held, link);
        flow->held_bytes -= request->bytes;
        request->is_sent = true;
        flow->sent++;
        flow->sent_bytes += request->bytes;
        STAILQ_INSERT_TAIL(&client->pending, request, link);
        Message message = {
            .type = MSG_STORE, .head.number = request->operation, .body = buf_str(&request->body)};
        if (!channel_send(client->channel, &message))
            channel_break(client->channel);
        buf_free(&request->body);
    }
}

static void answer_first(StoreClient *client, CallStatus status, Str text)
{
    AUTO_FREE StoreRequest *request = STAILQ_FIRST(&client->pending);
    StoreFlow *flow = request->flow;
    STAILQ_REMOVE_HEAD(&client->pending, link);
    flow->sent--;
    flow->sent_bytes -= request->bytes;
    flow->answer_bytes = max_size(text.len, flow->answer_bytes / 2);
    send_held(client, flow);
    if (flow->sent == 0) {
        LIST_REMOVE(flow, link);
        free(flow);
    }
    if (request->done)
        request->done(request->context, status, text);
}

static bool hear_news(const StoreClient *client, Str lines)
{
    while (client->on_news && lines.len) {
        Str line = str_cut(&lines, '\n');
        if (line.len)
            client->on_news(client->news_context, (News)line.ptr[0], str_skip(line, 1));
    }
    return true;
}

static bool on_result(void *owner, Message *message)
{
    StoreClient *client = owner;
    int64_t status = message->head.number;
    if (status == STORE_NEWS)
        return hear_news(client, message->body);
    if (STAILQ_EMPTY(&client->pending) || status < 0 || status >= CALL_STATUS_COUNT)
        return false;
    answer_first(client, (CallStatus)status, message->body);
    return true;
}

static void on_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    StoreClient *client = owner;
    client->channel = NULL;
    while (!STAILQ_EMPTY(&client->pending))
        answer_first(client, CALL_UNAVAILABLE,
                     STR("the store stopped; the operation may or may not have taken effect"));
}

void store_client_init(StoreClient *client)
{
    *client = (StoreClient){0};
    STAILQ_INIT(&client->pending);
}

void store_client_link(StoreClient *client, struct event_base *loop, int fd)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_STORE_RESULT] = {on_result}};
    static const Peer peer = {handlers, on_closed};
    channel_close(&client->channel);
    on_closed(client, false);
    client->channel = channel_open(loop, fd, &peer, client);
}

StoreRequest *store_ask(StoreClient *client, const char *tenant, StoreOperation operation,
                        const Field *fields, size_t count, StoreDone *done, void *context)
{
    return store_ask_for(client, str_from(tenant), operation, fields, count, done, context);
}

StoreRequest *store_ask_for(StoreClient *client, Str tenant, StoreOperation operation, const Field *fields,
                            size_t count, StoreDone *done, void *context)
{
    AUTO_BUF Buf body = {0};
    fields_write(&body, FIELDS(FIELD_TEXT(tenant)));
    fields_write(&body, fields, count);
    if (!client->channel || body.failed || body.len > message_shapes[MSG_STORE].body_max_bytes)
        return NULL;
    StoreFlow *flow = flow_of(client, tenant);
    if (flow->held_bytes + body.len > HELD_MAX_BYTES)
        return NULL;
    StoreRequest *request = must(malloc(sizeof *request));
    *request = (StoreRequest){.flow = flow,
                              .operation = operation,
                              .body = body,
                              .bytes = body.len,
                              .done = done,
                              .context = context};
    body = (Buf){0};
    STAILQ_INSERT_TAIL(&flow->held, request, link);
    flow->held_bytes += request->bytes;
    send_held(client, flow);
    return request;
}

void store_forget(StoreRequest *request)
{
    request->done = NULL;
    if (request->is_sent)
        return;
    STAILQ_REMOVE(&request->flow->held, request, StoreRequest, link);
    request->flow->held_bytes -= request->bytes;
    buf_free(&request->body);
    free(request);
}
