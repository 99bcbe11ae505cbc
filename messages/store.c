/* Encoding requests to the store, and waiting for its answers. */
#include "messages/store.h"

struct StoreRequest {
    STAILQ_ENTRY(StoreRequest) link;
    StoreDone *done;
    void *context;
};

const char *const job_state_names[JOB_STATE_COUNT] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled", [JOB_INTERRUPTED] = "interrupted",
};

/* A field is eight bytes: the number, or the length of the text that follows. */
void fields_write(Buf *out, const Field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t word = fields[i].text.ptr ? (int64_t)fields[i].text.len : fields[i].number;
        buf_add_bytes(out, &word, sizeof word);
        if (fields[i].text.ptr)
            buf_add(out, fields[i].text);
    }
}

bool fields_take(Str *bytes, const char *kinds, Field *fields)
{
    for (size_t i = 0; kinds[i]; i++) {
        int64_t word = 0;
        if (bytes->len < sizeof word)
            return false;
        memcpy(&word, bytes->ptr, sizeof word);
        *bytes = str_skip(*bytes, sizeof word);
        if (kinds[i] == 't' && (uint64_t)word > bytes->len)
            return false;
        fields[i] =
            kinds[i] == 't' ? (Field){.text = str_slice(*bytes, 0, (size_t)word)} : FIELD_NUMBER(word);
        *bytes = str_skip(*bytes, fields[i].text.len);
    }
    return true;
}

bool fields_read(Str bytes, const char *kinds, Field *fields)
{
    return fields_take(&bytes, kinds, fields) && bytes.len == 0;
}

static void answer_first(StoreClient *client, CallStatus status, Str text)
{
    AUTO_FREE StoreRequest *request = STAILQ_FIRST(&client->pending);
    STAILQ_REMOVE_HEAD(&client->pending, link);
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
    if (body.failed ||
        !channel_send(client->channel,
                      &(Message){.type = MSG_STORE, .head.number = operation, .body = buf_str(&body)}))
        return NULL;
    StoreRequest *request = must(malloc(sizeof *request));
    *request = (StoreRequest){.done = done, .context = context};
    STAILQ_INSERT_TAIL(&client->pending, request, link);
    return request;
}

void store_forget(StoreRequest *request)
{
    request->done = NULL;
}
