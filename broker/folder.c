/*
 * Calls to sqlite and fs (call_folder of adapters/call.h). Runs in the broker. A folder has a few helpers,
 * started on demand, each with one call at a time; only one of those calls is a write. A helper runs the
 * tenant's SQL, so it is trusted no more than a worker: all that it can do here is answer that tenant's call.
 */
#include "broker/broker.h"

#include <math.h>
#include <stdio.h>

enum {
    HELPERS_MAX = 4,
    PATIENCE_MS = 20, /* How long a call waits behind others before another helper is started. */
    IDLE_MS = 5000,
    SQL_TIMEOUT_MS = 5000,
    MEASURING_MS = 60000,
};

typedef struct Folder Folder;

typedef struct Errand {
    TAILQ_ENTRY(Errand) link;
    Folder *folder;
    struct Helper *helper; /* NULL while it waits. */
    Call *call;            /* NULL for one that only asks for the folder's size. */
    bool writes;
    int64_t allowed_bytes, queued_ms;
    Buf body;
} Errand;

typedef struct Helper {
    Folder *folder;
    int64_t id;       /* Zero if there is no process, nor one on its way or still dying. */
    Channel *channel; /* NULL until it has started, and once it is being stopped. */
    bool has_started;
    Errand *errand;
    struct event *timer; /* For its errand's time, or else for having been idle. */
} Helper;

struct Folder {
    LIST_ENTRY(Folder) link;
    Broker *broker;
    char *place; /* What the supervisor knows it by: the tenant's data key, or a key of the configuration. */
    bool is_counted; /* Against the tenant's quota. */
    Helper helpers[HELPERS_MAX];
    TAILQ_HEAD(, Errand) waiting;
    struct event *patience_timer;
};

static Errand *errand_new(Folder *folder, Call *call, bool writes)
{
    Errand *errand = must(malloc(sizeof *errand));
    *errand = (Errand){.folder = folder, .call = call, .writes = writes, .queued_ms = now_ms()};
    TAILQ_INSERT_TAIL(&folder->waiting, errand, link);
    return errand;
}

static void errand_free(Errand *errand)
{
    if (errand->helper)
        errand->helper->errand = NULL;
    else
        TAILQ_REMOVE(&errand->folder->waiting, errand, link);
    buf_free(&errand->body);
    free(errand);
}

static void errand_end(Errand *errand, CallStatus status, Str text)
{
    Call *call = errand->call;
    errand_free(errand);
    if (call)
        call_end(call, status, text);
}

/* A write that is cut short may have changed the folder's size, so that is asked for again. */
static void stop_helper(Helper *helper)
{
    Folder *folder = helper->folder;
    if (helper->errand && helper->errand->writes && helper->errand->call && folder->is_counted)
        errand_new(folder, NULL, true);
    evtimer_del(helper->timer);
    channel_close(&helper->channel);
    channel_send(folder->broker->supervisor, &(Message){.type = MSG_COMMAND_STOP, .head.number = helper->id});
}

static void start_helper(Helper *helper)
{
    Folder *folder = helper->folder;
    helper->id = ++folder->broker->last_id;
    helper->has_started = false;
    Message start = {.type = MSG_HELPER_START, .head.helper.id = helper->id};
    snprintf(start.head.helper.tenant, sizeof start.head.helper.tenant, "%s", folder->place);
    channel_send(folder->broker->supervisor, &start);
}

/* A statement's time counts from when a helper takes it. */
static int64_t deadline_of(Call *call)
{
    int64_t run_deadline = open_call_of(call)->session->deadline_ms;
    Value given = map_get(call->options, STR("timeout_s"));
    double timeout_ms = given.type == VALUE_INT     ? (double)given.integer * 1000
                        : given.type == VALUE_FLOAT ? given.real * 1000
                                                    : SQL_TIMEOUT_MS;
    if (catalog_id(call->adapter) != ADAPTER_SQLITE)
        return run_deadline;
    return min_i64(run_deadline, now_ms() + (int64_t)fmin(fmax(timeout_ms, 0), INT32_MAX));
}

static void hand_over(Errand *errand, Helper *helper)
{
    Message request = {
        .type = MSG_FOLDER, .head.folder.adapter = ADAPTER_CORE, .body = buf_str(&errand->body)};
    evtimer_del(helper->timer);
    if (errand->call) {
        request.head.folder.adapter = catalog_id(errand->call->adapter);
        request.head.folder.verb = errand->call->verb;
        request.head.folder.deadline_ms = deadline_of(errand->call);
        request.head.folder.allowed_bytes = errand->allowed_bytes;
    }
    int64_t left_ms = errand->call ? request.head.folder.deadline_ms - now_ms() : MEASURING_MS;
    timer_start(helper->timer, max_i64(left_ms, 0) + DEADLINE_GRACE_MS);
    TAILQ_REMOVE(&errand->folder->waiting, errand, link);
    errand->helper = helper;
    helper->errand = errand;
    if (!channel_send(helper->channel, &request))
        stop_helper(helper);
    buf_free(&errand->body);
}

/* The first that need not wait for another write. */
static Errand *next_errand(Folder *folder)
{
    bool is_writing = false;
    for (const Helper *helper = folder->helpers; helper < folder->helpers + HELPERS_MAX; helper++)
        is_writing |= helper->errand && helper->errand->writes;
    Errand *errand = TAILQ_FIRST(&folder->waiting);
    while (errand && errand->writes && is_writing)
        errand = TAILQ_NEXT(errand, link);
    return errand;
}

static void find_another_helper(Folder *folder, const Errand *errand)
{
    Helper *vacant = NULL;
    bool has_one = false;
    for (Helper *helper = folder->helpers; helper < folder->helpers + HELPERS_MAX; helper++) {
        if (helper->id && !helper->has_started)
            return;
        has_one |= helper->channel != NULL;
        vacant = vacant || helper->id ? vacant : helper;
    }
    int64_t patience_ms = has_one ? errand->queued_ms + PATIENCE_MS - now_ms() : 0;
    if (patience_ms > 0)
        timer_start(folder->patience_timer, patience_ms);
    else if (vacant)
        start_helper(vacant);
}

static void advance(Folder *folder)
{
    Errand *errand = next_errand(folder);
    for (Helper *helper = folder->helpers; errand && helper < folder->helpers + HELPERS_MAX; helper++) {
        if (helper->channel && !helper->errand) {
            hand_over(errand, helper);
            errand = next_errand(folder);
        }
    }
    if (errand)
        find_another_helper(folder, errand);
}

static void on_patience_over(int fd, short events, void *folder)
{
    (void)fd, (void)events;
    advance(folder);
}

/* SQLite looks at the clock between its steps, but one step can be long. */
static void on_timer(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Helper *helper = context;
    stop_helper(helper);
    if (helper->errand)
        errand_end(helper->errand, CALL_FAILED,
                   helper->errand->writes ? STR("the call timed out; it may or may not have taken effect")
                                          : STR("sqlite error: the statement timed out"));
    advance(helper->folder);
}

static bool on_result(void *owner, Message *message)
{
    Helper *helper = owner;
    Folder *folder = helper->folder;
    const StatusHead *head = &message->head.status;
    bool is_own_status = head->status >= CALL_OK && head->status <= CALL_OVER_QUOTA;
    if (!helper->errand || !is_own_status || head->folder_bytes < ABSENT ||
        head->folder_bytes > INT64_MAX / 4)
        return false;
    if (helper->errand->writes && head->folder_bytes != ABSENT && folder->is_counted)
        store_ask(&folder->broker->store, folder->place, STORE_FOLDER_BYTES,
                  FIELDS(FIELD_NUMBER(head->folder_bytes)), NULL, NULL);
    errand_end(helper->errand, (CallStatus)head->status, message->body);
    timer_start(helper->timer, IDLE_MS);
    advance(folder);
    return true;
}

static void lose_helper(Helper *helper)
{
    stop_helper(helper);
    if (helper->errand)
        errand_end(helper->errand, CALL_UNAVAILABLE,
                   STR("the tenant's helper stopped; the call may or may not have taken effect"));
}

static void on_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    Helper *helper = owner;
    helper->channel = NULL;
    lose_helper(helper);
    advance(helper->folder);
}

static Helper *find_helper(Broker *broker, int64_t id)
{
    Folder *folder = NULL;
    LIST_FOREACH (folder, &broker->folders, link)
        for (size_t i = 0; i < HELPERS_MAX; i++)
            if (folder->helpers[i].id == id)
                return &folder->helpers[i];
    return NULL;
}

bool folder_on_started(void *broker, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_FOLDER_RESULT] = {on_result}};
    static const Peer peer = {handlers, on_closed};
    Helper *helper = find_helper(broker, message->head.number);
    if (!helper)
        return true;
    if (message->fds[0] < 0) {
        stop_helper(helper);
        return true;
    }
    helper->channel = channel_open(helper->folder->broker->loop, take_fd(&message->fds[0]), &peer, helper);
    helper->has_started = true;
    timer_start(helper->timer, IDLE_MS);
    advance(helper->folder);
    return true;
}

static void free_if_unused(Folder *folder)
{
    for (size_t i = 0; i < HELPERS_MAX; i++)
        if (folder->helpers[i].id)
            return;
    for (size_t i = 0; i < HELPERS_MAX; i++)
        event_free(folder->helpers[i].timer);
    event_free(folder->patience_timer);
    LIST_REMOVE(folder, link);
    free(folder->place);
    free(folder);
}

/* Each failure to start ends a call, so that failures cannot go on for ever. */
void folder_on_helper_ended(Broker *broker, int64_t id)
{
    Helper *helper = find_helper(broker, id);
    if (!helper)
        return;
    Folder *folder = helper->folder;
    lose_helper(helper);
    if (!helper->has_started && !TAILQ_EMPTY(&folder->waiting))
        errand_end(
            TAILQ_FIRST(&folder->waiting), CALL_UNAVAILABLE,
            STR("the tenant's helper could not start (the service's log says why); nothing was changed"));
    helper->id = 0;
    advance(folder); /* If a call is waiting, it now has a helper on its way. */
    free_if_unused(folder);
}

static void abort_errand(void *work)
{
    Errand *errand = work;
    Folder *folder = errand->folder;
    if (errand->helper)
        stop_helper(errand->helper);
    errand_free(errand);
    timer_start(folder->patience_timer, 0); /* Not now: the run's other calls are about to be aborted too. */
}

static const char *place_of(const Call *call)
{
    if (catalog_id(call->adapter) == ADAPTER_FS)
        return call->tenant->fs_root ? KEY_FS_ROOT : call->tenant->data_key;
    return call->tenant->sqlite_db ? KEY_SQLITE_DB : call->tenant->data_key;
}

static bool is_counted(const Call *call)
{
    return place_of(call) == call->tenant->data_key;
}

static Folder *folder_of(Call *call)
{
    Broker *broker = open_call_of(call)->session->broker;
    const char *place = place_of(call);
    Folder *folder = LIST_FIRST(&broker->folders);
    while (folder && strcmp(folder->place, place) != 0)
        folder = LIST_NEXT(folder, link);
    if (folder)
        return folder;
    folder = must(malloc(sizeof *folder));
    *folder = (Folder){.broker = broker,
                       .place = must(strdup(place)),
                       .is_counted = is_counted(call),
                       .patience_timer = must(evtimer_new(broker->loop, on_patience_over, folder))};
    for (Helper *helper = folder->helpers; helper < folder->helpers + HELPERS_MAX; helper++)
        *helper = (Helper){.folder = folder, .timer = must(evtimer_new(broker->loop, on_timer, helper))};
    TAILQ_INIT(&folder->waiting);
    LIST_INSERT_HEAD(&broker->folders, folder, link);
    return folder;
}

/* `kept` holds the request. `stored` is the JSON number of bytes that the tenant has in the store. */
static void enqueue(Call *call, Str stored)
{
    OpenCall *open = open_call_of(call);
    int64_t stored_bytes = 0;
    Errand *errand = errand_new(folder_of(call), call, open->verb->effect == EFFECT_IO_WRITE);
    errand->allowed_bytes = str_to_int(stored, &stored_bytes) ? call_quota(call).number - stored_bytes : 0;
    errand->body = call->kept;
    call->kept = (Buf){0};
    open->abort = abort_errand;
    open->work = errand;
    advance(errand->folder);
}

void call_folder(Call *call)
{
    if (!call_write_whole(call, list_of(call->heap, (Value[]){call->args, call->options}, 2), &call->kept))
        return;
    if (open_call_of(call)->verb->effect == EFFECT_IO_WRITE && is_counted(call))
        call_store(call, STORE_FOLDER_BYTES, FIELDS(FIELD_NUMBER(ABSENT)), enqueue);
    else
        enqueue(call, STR(""));
}
