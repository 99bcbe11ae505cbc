/* The worker's side of its two sockets. Runs fully confined, and believes the gateway and the broker. */
#include "worker/host.h"

#include "lib/json.h"
#include "lib/uuid.h"
#include "messages/wire.h"
#include "worker/narrow.h"
#include "worker/sandbox.h"

/* Not const, or the compiler may give the literal ERR_ADAPTER the same address, as Clang does. */
char err_denied[] = ERR_ADAPTER;

static void send_or_exit(int fd, const Message *message)
{
    if (!wire_send(fd, message))
        _exit(1);
}

/* The gateway drops a run that it no longer wants, and the broker one whose time is up. */
static Message receive_or_exit(int fd, MessageType expected, Buf *storage)
{
    Message message;
    if (!wire_receive(fd, &message, storage) || message.type != expected)
        _exit(1);
    return message;
}

static void apply_grant(Host *host)
{
    host->budget.limit_bytes = (size_t)host->grant.limits[LIMIT_MEMORY_BYTES];
    host->budget.deadline_ms = run_deadline_ms(host->started_us, &host->grant);
    sandbox_limit_memory(run_memory_ceiling(&host->grant));
}

/* Moves the last bytes of the body to a buffer of their own. */
static Buf take_trailer(Buf *body, int64_t bytes)
{
    Buf trailer = {.budget = body->budget};
    body->len -= (size_t)bytes;
    buf_add_bytes(&trailer, body->ptr + body->len, (size_t)bytes);
    return trailer;
}

/* The operator's settings for this tenant, as JSON. */
static void read_context(Host *host, Buf *body, int64_t bytes)
{
    AUTO_BUF Buf text = take_trailer(body, bytes);
    Value context;
    Error err;
    if (!json_read(&host->heap, buf_str(&text), &context, &err))
        _exit(1);
    host->env = map_get(context, STR("env"));
    host->tools = map_get(context, STR("tools"));
    host->unusable = adapters_named(map_get(context, STR("unusable")));
    host->has_manifest = map_find(context, STR("has_manifest")) != NULL;
    host->inspection = (InspectionLevel)map_get(context, STR("inspection")).integer;
}

void host_main(HostServe *serve)
{
    static Host host = {.broker_fd = -1, .heap.budget = &host.budget};
    uint64_t seed = 0;
    random_fill(&seed, sizeof seed);
    str_hash_seed(seed);
    host.budget = budget_of_bytes(SIZE_MAX);
    host.withheld = value_list(&host.heap, 0);

    Buf body = {.budget = &host.budget};
    RunHead run = receive_or_exit(CONTROL_FD, MSG_RUN, &body).head.run;
    host.listed_hosts = take_trailer(&body, run.hosts_bytes);
    read_context(&host, &body, run.context_bytes - run.hosts_bytes);
    host.overlay = take_trailer(&body, run.overlay_bytes);
    host.kind = (RequestKind)run.kind;
    host.role = (LispRole)run.role;
    host.trace_id = run.trace_id;
    host.started_us = run.started_us;
    host.grant = run.grant;
    if (host.kind != REQUEST_CAPABILITIES) /* Which no limit of the tenant's should cut short. */
        apply_grant(&host);
    serve(&host, &body);
    _exit(1);
}

bool host_apply_overlay(Host *host, Value request, Error *err)
{
    AUTO_BUF Buf text = host->overlay;
    Value overlay = value_null();
    host->overlay = (Buf){0};
    if (text.len && !json_read(&host->heap, buf_str(&text), &overlay, err))
        return false;
    Value given = map_get(overlay, STR("frame"));
    if (map_len(given) == 1 && map_get(given, STR("frame")).type == VALUE_MAP) /* Wrapped, as for /run. */
        given = map_get(given, STR("frame"));
    Value defaults = map_get(request, STR("frame"));
    for (size_t i = 0; i < map_len(given); i++)
        map_set(&host->heap, defaults, map_at(given, i).key, map_at(given, i).value);
    if (given.type != VALUE_NULL && defaults.type != VALUE_MAP)
        map_set_c(&host->heap, request, "frame", given);
    for (size_t i = 0; i < map_len(overlay); i++)
        if (!str_is(value_str(map_at(overlay, i).key), "frame"))
            map_set(&host->heap, request, map_at(overlay, i).key, map_at(overlay, i).value);
    return true;
}

bool host_narrow(Host *host, Value request, Error *err)
{
    const Narrowing nothing = narrowing_default();
    Narrowing narrowing = nothing;
    AUTO_BUF Buf options = {.budget = &host->budget};
    HostList hosts = {.rules.budget = &host->budget};
    if (!narrow_read(&host->heap, request, &narrowing, &options, &hosts, err))
        return false;
    host->narrowed_hosts = hosts.rules;
    if (options.len || memcmp(&narrowing, &nothing, sizeof nothing) != 0) {
        send_or_exit(CONTROL_FD,
                     &(Message){.type = MSG_NARROW, .head.narrowing = narrowing, .body = buf_str(&options)});
        grant_narrow(&host->grant, &narrowing.grant);
        apply_grant(host);
    }
    return true;
}

Value host_stored_module(Host *host, Str path)
{
    AUTO_BUF Buf source = {.budget = &host->budget};
    if (path.len > message_shapes[MSG_WANT_MODULE].body_max_bytes)
        return value_null();
    send_or_exit(CONTROL_FD, &(Message){.type = MSG_WANT_MODULE, .body = path});
    Message module = receive_or_exit(CONTROL_FD, MSG_MODULE, &source);
    return module.head.number ? value_string(&host->heap, module.body) : value_null();
}

bool host_sends_frame(Str adapter, Str verb)
{
    return str_is(adapter, "llm_query") || (str_is(adapter, "ptc_runner") && str_is_nocase(verb, "RUN"));
}

static void connect_to_broker(Host *host)
{
    AUTO_BUF Buf none = {0};
    send_or_exit(CONTROL_FD, &(Message){.type = MSG_WANT_BROKER});
    host->broker_fd = receive_or_exit(CONTROL_FD, MSG_BROKER, &none).fds[0];
}

static bool encode_call(Host *host, const HostCall *call, CallHead *head, Buf *body, Error *err)
{
    *head = (CallHead){.author_retries = call->author_retries};
    if (!str_to_c(call->adapter, head->adapter, sizeof head->adapter) ||
        !str_to_c(call->verb, head->verb, sizeof head->verb))
        return error_set(err, ERR_ADAPTER, "%.*s has no verb '%.*s'", STR_ARG(call->adapter),
                         STR_ARG(call->verb));
    if (!json_write(body, list_of(&host->heap, (Value[]){call->args, call->context}, 2), JSON_NON_FINITE,
                    err))
        return error_set(err, ERR_ADAPTER, "%s", err->message);
    return body->len <= CALL_MAX_BYTES ||
           error_set(err, ERR_ADAPTER, "the call%s is larger than the limit of %zu bytes",
                     call->context.type == VALUE_MAP ? ", which sends the whole frame as its context," : "",
                     CALL_MAX_BYTES);
}

static bool decode_result(Host *host, const Message *reply, Value *result, Error *err)
{
    size_t text_bytes = reply->body.len - (size_t)reply->head.status.tail_bytes;
    Str text = str_slice(reply->body, 0, text_bytes);
    Value paths = value_null();
    if (reply->head.status.tail_bytes &&
        json_read(&host->heap, str_skip(reply->body, text_bytes), &paths, err))
        for (size_t i = 0; i < list_len(paths); i++)
            host->withheld = list_append(&host->heap, host->withheld, list_at(paths, i));

    int64_t status = reply->head.status.status;
    if (status == CALL_OK)
        return json_read(&host->heap, text, result, err) ||
               error_set(err, ERR_ADAPTER, "the adapter's result is unusable: %s", err->message);
    static const char *const codes[CALL_STATUS_COUNT] = {[CALL_DENIED] = err_denied,
                                                         [CALL_OVER_QUOTA] = err_denied,
                                                         [CALL_OVER_COUNT] = ERR_MAX_CALLS,
                                                         [CALL_OVER_TIME] = ERR_MAX_TIME};
    return error_set(err, codes[status] ? codes[status] : ERR_ADAPTER, "%.*s", (int)text.len, text.ptr);
}

static bool broker_is_gone(Host *host, Error *err)
{
    budget_check_clock(&host->budget);
    return error_set(err, ERR_ADAPTER, "the broker is unavailable; the call may or may not have been made");
}

static bool send_call(Host *host, const HostCall *call, size_t id, Error *err)
{
    AUTO_BUF Buf bytes = {.budget = &host->budget};
    Message message = {.type = MSG_CALL};
    if (!encode_call(host, call, &message.head.call, &bytes, err))
        return false;
    if (host->broker_fd < 0)
        connect_to_broker(host);
    message.head.call.id = (int64_t)id;
    message.body = buf_str(&bytes);
    return wire_send(host->broker_fd, &message) || broker_is_gone(host, err);
}

static HostAnswer answer_of_error(Host *host, const Error *err)
{
    return (HostAnswer){err->code, .value = value_string(&host->heap, str_from(err->message))};
}

/* Until its answer comes, a call has this code, and its start in place of its duration. */
static const char under_way[] = "";

/* False if the call failed. If the broker is gone, all that were under way have. */
static bool receive_answer(Host *host, HostAnswer *answers, size_t sent, size_t *answered)
{
    AUTO_BUF Buf bytes = {.budget = &host->budget};
    Message reply;
    Error err;
    if (!wire_receive(host->broker_fd, &reply, &bytes)) {
        broker_is_gone(host, &err);
        for (size_t i = 0; i < sent; i++)
            if (answers[i].error_code == under_way)
                answers[i] = answer_of_error(host, &err);
        *answered = sent;
        return false;
    }
    HostAnswer answer = {0};
    if (!decode_result(host, &reply, &answer.value, &err))
        answer = answer_of_error(host, &err);
    answer.duration_us = now_us() - answers[reply.head.status.id].duration_us;
    answers[reply.head.status.id] = answer;
    ++*answered;
    return !answer.error_code;
}

size_t host_call_many(Host *host, const HostCall *calls, size_t count, size_t at_once, HostAnswer *answers)
{
    size_t sent = 0;
    size_t answered = 0;
    Error err;
    at_once = min_size(max_size(at_once, 1), CALLS_AT_ONCE_MAX);
    for (bool ok = true; answered < sent || (ok && sent < count);) {
        if (!ok || sent == count || sent - answered == at_once) {
            ok &= receive_answer(host, answers, sent, &answered);
            continue;
        }
        answers[sent] = (HostAnswer){under_way, .duration_us = now_us()};
        if (!(ok = send_call(host, &calls[sent], sent, &err))) {
            answers[sent] = answer_of_error(host, &err);
            answered++;
        }
        sent++;
    }
    return sent;
}

bool host_call(Host *host, const HostCall *call, Value *result, Error *err)
{
    HostAnswer answer = {0};
    host_call_many(host, call, 1, 1, &answer);
    Str message = value_str(answer.value);
    if (answer.error_code)
        return error_set(err, answer.error_code, "%.*s", (int)message.len, message.ptr);
    *result = answer.value;
    return true;
}

void host_sleep(Host *host, int64_t duration_ms)
{
    int64_t sleep_ms = max_i64(min_i64(duration_ms, host->budget.deadline_ms + 1 - now_ms()), 0);
    struct timespec pause = {.tv_sec = sleep_ms / 1000, .tv_nsec = sleep_ms % 1000 * 1000000};
    nanosleep(&pause, NULL);
    budget_check_clock(&host->budget);
}

void host_reply(Host *host, Outcome outcome, const char *code, Str body)
{
    (void)host;
    Message message = {.type = MSG_RESULT, .head.result.outcome = outcome, .body = body};
    memcpy(message.head.result.code, code, strnlen(code, sizeof message.head.result.code));
    send_or_exit(CONTROL_FD, &message);
    _exit(0);
}
