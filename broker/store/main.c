/*
 * ainl-store: the only process with the database, so that a slow disk stalls nobody else. It sees its own
 * folder and has no network. Requests that arrive together share one transaction, and none is answered
 * before that transaction is on disk.
 */
#include "broker/store/operations.h"
#include "confine/confine.h"
#include "confine/filter.h"
#include "lib/log.h"
#include "messages/child.h"

#include <errno.h>

typedef struct Store Store;

typedef struct {
    Store *store;
    Channel *channel;
} Client;

/* An answer that waits for the commit. */
typedef struct Answer {
    STAILQ_ENTRY(Answer) link;
    Client *client;
    CallStatus status;
    Buf text;
} Answer;

struct Store {
    struct event_base *loop;
    Database *database;
    Client clients[ROLE_COUNT];
    STAILQ_HEAD(, Answer) answers;
    size_t batch_count, batch_bytes;
    struct event *commit_when_idle;
};

enum { BATCH_MAX = 256, BATCH_MAX_BYTES = 16 * MIB, PRIORITY_IDLE = 2 };

static void commit(Store *store)
{
    if (STAILQ_EMPTY(&store->answers))
        return;
    Error err;
    bool durable = database_commit(store->database, &err);
    if (!durable)
        LOG_EVENT(LOG_TROUBLE, "store_failed", LOG_TEXT("cause", err.message));
    while (!STAILQ_EMPTY(&store->answers)) {
        AUTO_FREE Answer *answer = STAILQ_FIRST(&store->answers);
        STAILQ_REMOVE_HEAD(&store->answers, link);
        Message message = {.type = MSG_STORE_RESULT,
                           .head.number = durable ? answer->status : CALL_UNAVAILABLE,
                           .body = durable ? buf_str(&answer->text) : str_from(err.message)};
        if (answer->text.failed ||
            channel_backlog_bytes(answer->client->channel) > CHANNEL_BACKLOG_MAX_BYTES / 2)
            message = (Message){
                .type = MSG_STORE_RESULT,
                .head.number = CALL_UNAVAILABLE,
                .body = STR("the store is too busy to answer; the operation may have taken effect")};
        /* Answers are matched by their order, so none may be skipped. */
        if (answer->client->channel && !channel_send(answer->client->channel, &message) && errno != EPIPE)
            fatal("cannot send an answer");
        buf_free(&answer->text);
    }
    store->batch_count = store->batch_bytes = 0;
}

static void on_idle(int fd, short events, void *store)
{
    (void)fd, (void)events;
    commit(store);
}

static bool on_request(void *owner, Message *message)
{
    Client *client = owner;
    Store *store = client->store;
    const OperationRow *row = operation_row(message->head.number, (Role)(client - store->clients));
    Field fields[FIELDS_MAX];
    if (!row || !fields_read(message->body, row->kinds, fields))
        return false;
    if (STAILQ_EMPTY(&store->answers)) {
        database_begin(store->database);
        event_active(store->commit_when_idle, 0, 0);
    }
    Answer *answer = must(calloc(1, sizeof *answer));
    answer->client = client;
    answer->status = row->run(&(Operation){store->database, fields[0], fields + 1, unix_ms(), &answer->text});
    STAILQ_INSERT_TAIL(&store->answers, answer, link);
    store->batch_bytes += message->body.len + answer->text.len;
    if (++store->batch_count >= BATCH_MAX || store->batch_bytes >= BATCH_MAX_BYTES)
        commit(store);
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
    commit(store); /* What its predecessor asked for must not be answered to it. */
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
    store.commit_when_idle = must(event_new(store.loop, -1, 0, on_idle, &store));
    event_priority_set(store.commit_when_idle, PRIORITY_IDLE);
    STAILQ_INIT(&store.answers);

    confine_enter(&(Confinement){
        .layers = layers,
        .files.keeps_working_folder = true,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, filter_file_reading,
                                            filter_file_writing, NULL},
    });
    store.database = database_open();
    child_serve(store.loop, handlers, &store);
    return event_base_dispatch(store.loop);
}
