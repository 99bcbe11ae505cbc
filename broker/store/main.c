/*
 * ainl-store and ainl-store-postgresql: the only process with the database, so that a slow disk stalls nobody
 * else. Requests that arrive together share one transaction, and none is answered before that is on disk.
 */
#include "broker/store/batch.h"
#include "messages/child.h"

#define BACKLOG_MAX_BYTES (16 * MIB)

typedef struct Store Store;

typedef struct {
    Store *store;
    Channel *channel;
} Client;

struct Store {
    struct event_base *loop;
    Database *database;
    Client clients[ROLE_COUNT];
    Request waiting[BATCH_MAX];
    size_t waiting_count, waiting_bytes;
    struct event *serve_when_idle;
};

enum { PRIORITY_IDLE = 2 };

/* Answers are matched by their order, so none may be skipped. Rather than pile them up, we wait. */
static void send_to(Channel *channel, const Message *message)
{
    if (!channel_send(channel, message))
        channel_break(channel);
    channel_flush(channel, BACKLOG_MAX_BYTES);
}

static void answer(Store *store, Request *request)
{
    Message message = {
        .type = MSG_STORE_RESULT, .head.number = request->status, .body = buf_str(&request->answer)};
    if (request->answer.failed || message.body.len > message_shapes[MSG_STORE_RESULT].body_max_bytes) {
        message.head.number = CALL_FAILED;
        message.body = STR("the store's answer is too large; the operation may have taken effect");
    }
    send_to(store->clients[request->row->client].channel, &message);
    buf_free(&request->answer);
    free(request->bytes);
}

static void pass_on_news(void *context, Str news)
{
    if (news.len)
        send_to(((Store *)context)->clients[ROLE_GATEWAY].channel,
                &(Message){.type = MSG_STORE_RESULT, .head.number = STORE_NEWS, .body = news});
}

static void serve_waiting(Store *store)
{
    AUTO_BUF Buf news = {0};
    for (size_t at = 0; at < store->waiting_count;)
        for (size_t count = batch_run(store->database, &store->waiting[at], store->waiting_count - at, &news);
             count; count--)
            answer(store, &store->waiting[at++]);
    store->waiting_count = store->waiting_bytes = 0;
    pass_on_news(store, buf_str(&news));
}

static void on_idle(int fd, short events, void *store)
{
    (void)fd, (void)events;
    serve_waiting(store);
}

static bool on_request(void *owner, Message *message)
{
    Client *client = owner;
    Store *store = client->store;
    Str body = message->body;
    Request *request = &store->waiting[store->waiting_count];
    *request = (Request){.row = operation_row(message->head.number, (Role)(client - store->clients)),
                         .bytes = memcpy(must(malloc(body.len + 1)), body.ptr, body.len)};
    if (!request->row ||
        !fields_read((Str){request->bytes, body.len}, request->row->kinds, request->fields)) {
        free(request->bytes);
        return false;
    }
    store->waiting_bytes += body.len;
    if (++store->waiting_count == BATCH_MAX || store->waiting_bytes >= BATCH_MAX_BYTES)
        serve_waiting(store);
    else
        event_active(store->serve_when_idle, 0, 0);
    return true;
}

static void on_client_closed(void *client, bool misbehaved)
{
    (void)misbehaved;
    ((Client *)client)->channel = NULL;
}

static bool on_link(void *owner, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_STORE] = {on_request}};
    static const Peer peer = {handlers, on_client_closed};
    Store *store = owner;
    Client *client = &store->clients[message->head.number];
    channel_close(&client->channel);
    serve_waiting(store); /* What its predecessor asked for must not be answered to it. */
    *client = (Client){store, channel_open(store->loop, take_fd(&message->fds[0]), &peer, client)};
    return true;
}

int main(int argc, char **argv)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_LINK] = {on_link}, [MSG_PING] = {child_on_ping}};
    static Store store;

    AUTO_BUF Buf settings = {0};
    unsigned layers = child_begin(argc, argv, &settings);
    store.loop = must(event_base_new());
    event_base_priority_init(store.loop, PRIORITY_IDLE + 1);
    store.serve_when_idle = must(event_new(store.loop, -1, 0, on_idle, &store));
    event_priority_set(store.serve_when_idle, PRIORITY_IDLE);

    store.database = database_start(layers, buf_str(&settings));
    database_listen(store.database, store.loop, pass_on_news, &store);
    child_serve(store.loop, handlers, &store);
    return event_base_dispatch(store.loop);
}
