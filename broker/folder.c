/*
 * Calls to sqlite and fs (call_folder of adapters/call.h). Runs in the broker. Each tenant has one helper,
 * started on demand, and its calls go to it one at a time. A helper runs the tenant's SQL, so it is trusted
 * no more than a worker: all that it can do here is answer that tenant's call.
 */
#include "broker/broker.h"

#include <stdio.h>

enum { IDLE_MS = 10000 };

typedef struct Errand {
    TAILQ_ENTRY(Errand) link;
    struct Folder *folder;
    Call *call;
    int64_t allowed_bytes;
    Buf body;
} Errand;

typedef struct Folder {
    LIST_ENTRY(Folder) link;
    Broker *broker;
    const Tenant *tenant;
    int64_t helper_id; /* Zero if there is no helper, nor one on its way or still dying. */
    Channel *channel;
    TAILQ_HEAD(, Errand) errands;
    bool has_started;
    bool busy; /* The helper has the first errand. */
    int64_t recorded_bytes;
    struct event *idle_timer;
} Folder;

static void errand_free(Errand *errand)
{
    TAILQ_REMOVE(&errand->folder->errands, errand, link);
    buf_free(&errand->body);
    free(errand);
}

static void finish_first(Folder *folder, CallStatus status, Str text)
{
    Call *call = TAILQ_FIRST(&folder->errands)->call;
    folder->busy = false;
    errand_free(TAILQ_FIRST(&folder->errands));
    call_end(call, status, text);
}

static void stop_helper(Folder *folder)
{
    channel_close(&folder->channel);
    channel_send(folder->broker->supervisor,
                 &(Message){.type = MSG_COMMAND_STOP, .head.number = folder->helper_id});
}

static void advance(Folder *folder)
{
    const Errand *errand = TAILQ_FIRST(&folder->errands);
    if (!errand) {
        timer_start(folder->idle_timer, IDLE_MS);
    } else if (!folder->helper_id) {
        Message start = {.type = MSG_HELPER_START,
                         .head.helper.id = folder->helper_id = ++folder->broker->last_id};
        snprintf(start.head.helper.tenant, sizeof start.head.helper.tenant, "%s", folder->tenant->name);
        channel_send(folder->broker->supervisor, &start);
    } else if (folder->channel && !folder->busy) {
        const Call *call = errand->call;
        Message request = {.type = MSG_FOLDER,
                           .head.folder = {catalog_id(call->adapter), call->verb,
                                           open_call_of(errand->call)->session->deadline_ms,
                                           errand->allowed_bytes},
                           .body = buf_str(&errand->body)};
        folder->busy = true;
        if (!channel_send(folder->channel, &request))
            stop_helper(folder);
    }
}

static bool on_result(void *owner, Message *message)
{
    Folder *folder = owner;
    const StatusHead *head = &message->head.status;
    bool is_own_status = head->status >= CALL_OK && head->status <= CALL_OVER_QUOTA;
    if (!folder->busy || !is_own_status || head->folder_bytes < 0 || head->folder_bytes > INT64_MAX / 4)
        return false;
    if (head->folder_bytes != folder->recorded_bytes)
        store_ask(&folder->broker->store, folder->tenant->data_key, STORE_FOLDER_BYTES,
                  FIELDS(FIELD_NUMBER(head->folder_bytes)), NULL, NULL);
    folder->recorded_bytes = head->folder_bytes;
    finish_first(folder, (CallStatus)head->status, message->body);
    advance(folder);
    return true;
}

static void on_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    Folder *folder = owner;
    folder->channel = NULL;
    stop_helper(folder);
}

static Folder *find_by_helper(Broker *broker, int64_t id)
{
    Folder *folder = LIST_FIRST(&broker->folders);
    while (folder && folder->helper_id != id)
        folder = LIST_NEXT(folder, link);
    return folder;
}

bool folder_on_started(void *broker, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_FOLDER_RESULT] = {on_result}};
    static const Peer helper = {handlers, on_closed};
    Folder *folder = find_by_helper(broker, message->head.number);
    if (!folder || message->fds[0] < 0)
        return true;
    folder->channel = channel_open(folder->broker->loop, take_fd(&message->fds[0]), &helper, folder);
    folder->has_started = true;
    advance(folder);
    return true;
}

/* The next helper starts only now, so two never have the folder at once. */
void folder_on_helper_ended(Broker *broker, int64_t id)
{
    Folder *folder = find_by_helper(broker, id);
    if (!folder)
        return;
    channel_close(&folder->channel);
    if (folder->busy || (!folder->has_started && !TAILQ_EMPTY(&folder->errands)))
        finish_first(folder, CALL_UNAVAILABLE,
                     STR("the tenant's helper stopped; the call may or may not have taken effect"));
    folder->helper_id = 0;
    folder->has_started = false;
    advance(folder);
}

static void on_idle(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Folder *folder = context;
    if (TAILQ_EMPTY(&folder->errands) && folder->channel)
        stop_helper(folder);
}

static void abort_errand(void *work)
{
    Errand *errand = work;
    Folder *folder = errand->folder;
    if (folder->busy && errand == TAILQ_FIRST(&folder->errands)) {
        folder->busy = false;
        stop_helper(folder);
    }
    errand_free(errand);
}

static Folder *folder_of(Broker *broker, const Tenant *tenant)
{
    Folder *folder = LIST_FIRST(&broker->folders);
    while (folder && folder->tenant != tenant)
        folder = LIST_NEXT(folder, link);
    if (folder)
        return folder;
    folder = must(malloc(sizeof *folder));
    *folder = (Folder){.broker = broker,
                       .tenant = tenant,
                       .recorded_bytes = ABSENT,
                       .idle_timer = must(evtimer_new(broker->loop, on_idle, folder))};
    TAILQ_INIT(&folder->errands);
    LIST_INSERT_HEAD(&broker->folders, folder, link);
    return folder;
}

/* `kept` holds the request. `stored` is the JSON number of bytes that the tenant has in the store. */
static void enqueue(Call *call, Str stored)
{
    OpenCall *open = open_call_of(call);
    int64_t stored_bytes = 0;
    Errand *errand = must(malloc(sizeof *errand));
    *errand =
        (Errand){.folder = folder_of(open->session->broker, call->tenant), .call = call, .body = call->kept};
    errand->allowed_bytes = str_to_int(stored, &stored_bytes) ? call_quota(call).number - stored_bytes : 0;
    call->kept = (Buf){0};
    open->abort = abort_errand;
    open->work = errand;
    TAILQ_INSERT_TAIL(&errand->folder->errands, errand, link);
    advance(errand->folder);
}

void call_folder(Call *call)
{
    if (!call_write_whole(call, list_of(call->heap, (Value[]){call->args, call->options}, 2), &call->kept))
        return;
    if (open_call_of(call)->verb->effect == EFFECT_IO_WRITE)
        call_store(call, STORE_FOLDER_BYTES, FIELDS(FIELD_NUMBER(ABSENT)), enqueue);
    else
        enqueue(call, STR(""));
}
