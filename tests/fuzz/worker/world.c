/* The gateway and the broker as a worker sees them. This takes the place of messages/wire.c. */
#include "tests/fuzz/worker/world.h"

#include "lib/json.h"
#include "messages/wire.h"
#include "policy/hosts.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/worker/machine.h"
#include "worker/sandbox.h"

#define MEMORY_LIMIT_BYTES (2 * MIB)
#define CONTEXT                                                                                              \
    "{\"env\":{\"REGION\":\"eu\"},\"tools\":[\"echo\",\"get_orders\"],\"unusable\":[\"bridge\"],"            \
    "\"inspection\":2}"
#define STORED_MODULE "LENTRY: J 1\nLEXIT_OK: J 0\n"

enum { BROKER_FD = CONTROL_FD + 1, CALLS_MAX = 40 };

static struct {
    HostServe *serve;
    Host *host;
    RequestKind kind;
    LispRole role;
    Str request, answers;
    Message from_gateway;
    struct {
        CallHead head;
        Buf body;
    } calls[CALLS_AT_ONCE_MAX];
    size_t calls_sent, calls_answered;
    char *reply; /* It outlives the worker's memory. */
} world;

static Str context_and_hosts(void)
{
    static HostList hosts;
    static Buf bytes;
    Error err;
    if (bytes.len == 0) {
        REQUIRE(hosts_add(&hosts, STR("*.a"), PORT_WEB, &err) &&
                hosts_add(&hosts, STR("[::1]:81"), PORT_WEB, &err));
        buf_add(&bytes, STR(CONTEXT));
        buf_add(&bytes, buf_str(&hosts.rules));
    }
    return buf_str(&bytes);
}

static Message run_message(void)
{
    static const int64_t limits[LIMIT_COUNT] = {
        [LIMIT_STEPS] = 1000,
        [LIMIT_DEPTH] = 50,
        [LIMIT_ADAPTER_CALLS] = CALLS_MAX,
        [LIMIT_TIME_MS] = 16,
        [LIMIT_FRAME_BYTES] = MEMORY_LIMIT_BYTES / 2,
        [LIMIT_LOOP_ITERS] = 1000,
        [LIMIT_MEMORY_BYTES] = MEMORY_LIMIT_BYTES,
        [LIMIT_SUBAGENT_BUDGET] = 10,
        [LIMIT_NESTING] = 2,
    };
    Str tail = context_and_hosts();
    RunHead head = {.kind = world.kind,
                    .role = world.role,
                    .context_bytes = (int64_t)tail.len,
                    .hosts_bytes = (int64_t)(tail.len - strlen(CONTEXT)),
                    .grant = grant_open(),
                    .trace_id = "t"};
    memcpy(head.grant.limits, limits, sizeof limits);
    return (Message){.type = MSG_RUN, .head.run = head, .body = world.request, .tail = tail};
}

static void on_result(const Message *message)
{
    Error err;
    Str code = HEAD_TEXT(message->head.result.code);
    REQUIRE(str_starts(message->body, "{") && json_check(message->body, &err));
    REQUIRE(code.len < CODE_SIZE && strspn(code.ptr, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == code.len);
    REQUIRE(!str_is(code, ERR_INTERNAL));
    world.reply = must(strndup(message->body.ptr, message->body.len));
}

static void on_call(const Message *message)
{
    REQUIRE(world.calls_sent - world.calls_answered < CALLS_AT_ONCE_MAX);
    size_t slot = world.calls_sent++ % CALLS_AT_ONCE_MAX;
    world.calls[slot].head = message->head.call;
    buf_add(&world.calls[slot].body, message->body);
}

bool wire_send(int fd, const Message *message)
{
    REQUIRE(message->body.len <= message_shapes[message->type].body_max_bytes);
    REQUIRE(fd == (message->type == MSG_CALL ? BROKER_FD : CONTROL_FD));
    if (message->type == MSG_RESULT)
        on_result(message);
    else if (message->type == MSG_CALL)
        on_call(message);
    else if (message->type == MSG_WANT_BROKER)
        world.from_gateway = (Message){.type = MSG_BROKER, .fds = {BROKER_FD}};
    else if (message->type == MSG_WANT_MODULE)
        world.from_gateway = (Message){.type = MSG_MODULE,
                                       .head.number = str_is(message->body, "stored.ainl"),
                                       .body = STR(STORED_MODULE)};
    return true;
}

static Message call_result(const CallHead *call, Str arguments)
{
    bool is_scripted = world.answers.len && strcmp(call->verb, "RECORD") != 0;
    Str answer = is_scripted ? str_cut(&world.answers, '\n') : arguments;
    CallStatus status = world.calls_answered > CALLS_MAX ? CALL_OVER_COUNT
                        : str_starts(answer, "!")        ? CALL_FAILED
                                                         : CALL_OK;
    return (Message){
        .type = MSG_CALL_RESULT, .head.status = {.id = call->id, .status = status}, .body = answer};
}

bool wire_receive(int fd, Message *message, Buf *storage)
{
    AUTO_BUF Buf arguments = {0};
    *message = world.from_gateway;
    if (fd == BROKER_FD) {
        REQUIRE(world.calls_answered < world.calls_sent);
        size_t slot = world.calls_answered++ % CALLS_AT_ONCE_MAX;
        arguments = world.calls[slot].body;
        world.calls[slot].body = (Buf){0};
        *message = call_result(&world.calls[slot].head, buf_str(&arguments));
    }
    buf_add(storage, message->body);
    buf_add(storage, message->tail);
    message->body = buf_str(storage);
    return true;
}

void sandbox_limit_memory(int64_t bytes)
{
    (void)bytes;
}

static void note_host_and_serve(Host *host, Buf *body)
{
    world.host = host;
    world.serve(host, body);
}

static void live(void)
{
    host_main(note_host_and_serve);
}

Buf world_request(const char *key, Str source, Str fields)
{
    Buf request = {0};
    if (source.len) {
        buf_printf(&request, "{\"%s\":", key);
        json_write_string(&request, source);
        buf_add_char(&request, fields.len > sizeof "{}" ? ',' : '}');
        fields = fields.len > sizeof "{}" ? str_skip(fields, 1) : STR("");
    }
    buf_add(&request, fields);
    return request;
}

Buf world_serve(HostServe *serve, RequestKind kind, LispRole role, Str request, Str answers)
{
    memset(&world, 0, sizeof world);
    world.serve = serve;
    world.kind = kind;
    world.role = role;
    world.request = request;
    world.answers = answers;
    world.from_gateway = run_message();
    /* A failure is reported outside the budget, which the real ceiling also leaves room for. */
    machine_run(live, 4 * MEMORY_LIMIT_BYTES);
    *world.host = (Host){.broker_fd = -1, .heap.budget = &world.host->budget};
    AUTO_FREE char *text = must(world.reply);
    Buf reply = {0};
    buf_add_c(&reply, text);
    return reply;
}
