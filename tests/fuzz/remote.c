/*
 * All that a remote host or a runner's command can say to the broker, through the real libcurl, sessions and
 * adapters. The first part names one of `scenes`. The others are the replies to its requests, in order; or a
 * command's output, its errors and its wait status. In a reply, ~XX is a byte in hex, ~* is more padding than
 * headers may have, ~| lets the broker read what came before, and ~z deflates the rest.
 */
#include "broker/broker.h"
#include "broker/egress/egress.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/remote/wires.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/socket.h>

#define SECRET "k3y/With+odd_9000"
#define MODEL_KEY "sk-model-key"
#define AUTHORS_KEY "the-authors-key"

enum { SECRETS_PORT = 1, OTHER_PORT = 2, MODEL_PORT = 3, RUNNER_PORT = 4 };
enum { STEPS_MAX = 200, STEP_MS = 100, PADDING_BYTES = 70000, RESPONSE_MAX_BYTES = 3000 };

#define SETTINGS                                                                                             \
    "{\"enabled\": -1, \"allowed\": -1, \"quiet\": true, \"configs\": [], \"flags\": {},"                    \
    " \"broker\": {%s, \"ca_bundle\": \"none\","                                                             \
    "  \"llm\": {\"url\": \"http://127.0.0.1:3/v1\", \"model\": \"m\", \"secrets\": {\"key\":"               \
    "   {\"origin\": \"http://127.0.0.1:3\", \"header\": \"Authorization\", \"value\": \"" MODEL_KEY         \
    "\"}}},"                                                                                                 \
    "  \"secrets\": {\"t\": {\"crm\":"                                                                       \
    "   {\"origin\": \"http://127.0.0.1:1\", \"header\": \"Authorization\", \"value\": \"" SECRET "\"}}}},"  \
    " \"tenants\": {\"t\": {\"allow_hosts\": [\"127.0.0.1:1\", \"127.0.0.1:2\"],"                            \
    "  \"limits\": {\"max_time_ms\": 9000}, \"bridge\": {\"b\": \"http://127.0.0.1:1/b\"},"                  \
    "  \"ptc\": {\"tools\": {\"t\": {\"url\": \"http://127.0.0.1:1/t\"}}}}}}"
#define BY_URL "\"ptc_runner\": {\"url\": \"http://127.0.0.1:4/run\", \"metrics_path\": \"m\"}"
#define BY_COMMAND "\"ptc_runner\": {\"command\": true}, \"llm_query\": {\"command\": true}"
#define HEADERS "{\"X-Key\": \"" AUTHORS_KEY "\"}"

typedef struct {
    const char *name;
    CallHead head;
    const char *arguments;
    int port;          /* Where it begins; zero for a command. */
    bool has_envelope; /* Its result has an `ok`. */
    LispRole role;
} Scene;

static const Scene scenes[] = {
    {"get", {.adapter = "http", .verb = "GET"}, "\"http://127.0.0.1:1/a/b?c\", " HEADERS, SECRETS_PORT, true},
    {"head", {.adapter = "http", .verb = "HEAD"}, "\"http://127.0.0.1:2\", " HEADERS, OTHER_PORT, true},
    {"post", {.adapter = "http", .verb = "POST"}, "\"http://127.0.0.1:1/\", 1, " HEADERS, SECRETS_PORT, true},
    {"put", {.adapter = "http", .verb = "PUT"}, "\"http://127.0.0.1:2/\", 1, " HEADERS, OTHER_PORT, true},
    {"bridge", {.adapter = "bridge", .verb = "POST"}, "\"b\", {}", SECRETS_PORT, true},
    {"tool", {.adapter = "ptc_runner", .verb = "TOOL"}, "\"t\", {}", SECRETS_PORT, false, LISP_PROGRAM},
    {"llm", {.adapter = "llm", .verb = "COMPLETION"}, "\"a\"", MODEL_PORT},
    {"query", {.adapter = "llm_query", .verb = "QUERY"}, "\"a\"", MODEL_PORT, true},
    {"run", {.adapter = "ptc_runner", .verb = "RUN"}, "\"1\"", RUNNER_PORT, true},
    {"health", {.adapter = "ptc_runner", .verb = "HEALTH"}, "", RUNNER_PORT, true},
    {"run-command", {.adapter = "ptc_runner", .verb = "RUN"}, "\"1\"", 0, true},
    {"health-command", {.adapter = "ptc_runner", .verb = "HEALTH"}, "", 0, true},
    {"query-command", {.adapter = "llm_query", .verb = "QUERY"}, "\"a\"", 0, true},
};

/* clang-format off */
static const char *const values[] = {
    "HTTP/1.0", "HTTP/1.1", "HTTP/2", "100", "101", "200", "204", "301", "303", "304", "307", "401", "417", "503", "0", "3001",
    "Location:", "Content-Type:", "Content-Length:", "Content-Encoding:", "Transfer-Encoding:", "Connection:", "Retry-After:",
    "gzip", "deflate", "br", "identity", "chunked", "close", "application/json", "a/b+json", "http://127.0.0.1:1/", "//127.0.0.1:2",
    "http://127.0.0.1:3/", "https://0x7f.1:1", "http://[::ffff:7f00:1]:2/#a", "http://a@127.0.0.1:1", "http://a.test", "../?a b",
    SECRET, MODEL_KEY, "~0d", "~0a", "~00", "~ff", "~*", "~|", "~z", "\f", "\"ok\"", "\"result\"", "\"error\"", "\"traces\"",
    "\"beam_metrics\"", "\"prints\"", "false", "null", "NaN", "[]", "{}", "\"\\ud800\"", "\"```\\n{}\\n```\"", NULL};
/* clang-format on */

const Vocabulary fuzz_vocabulary = {.values = values};

static Broker broker;

static struct {
    const Scene *scene;
    Str parts; /* Those not yet said. */
    size_t requests;
    bool may_repeat;          /* A reply may have been a 307 or a 308. */
    const char *latest_key;   /* What the latest request carried, or NULL. */
    bool has_left, has_ended; /* Its first origin; and the call, or its session. */
} play;

static bool holds(Str text, const char *part)
{
    return text.len && memmem(text.ptr, text.len, part, strlen(part));
}

static void settle(void)
{
    event_base_loop(broker.loop, EVLOOP_NONBLOCK);
}

/* One stored block, which is the last. */
static void deflate_from(Buf *bytes, size_t start)
{
    AUTO_BUF Buf rest = {0};
    buf_add(&rest, str_slice(buf_str(bytes), start, start + UINT16_MAX));
    size_t len = rest.len;
    bytes->len = start;
    buf_add_bytes(bytes,
                  (uint8_t[]){1, (uint8_t)len, (uint8_t)(len >> 8), (uint8_t)~len, (uint8_t)(~len >> 8)}, 5);
    buf_add(bytes, buf_str(&rest));
}

/* Takes from `text` up to its end or a ~|. */
static Buf unescaped(Str *text)
{
    Buf bytes = {0};
    size_t deflated_at = SIZE_MAX;
    for (buf_add(&bytes, str_cut(text, '~')); text->len; buf_add(&bytes, str_cut(text, '~'))) {
        char code[3] = "";
        memcpy(code, text->ptr, min_size(text->len, 2));
        *text = str_skip(*text, isxdigit((unsigned char)code[0]) ? 2 : 1);
        if (code[0] == '|')
            break;
        if (code[0] == 'z')
            deflated_at = bytes.len;
        else if (code[0] != '*')
            buf_add_char(&bytes, (char)strtol(code, NULL, 16));
        else if (bytes.len < PADDING_BYTES && buf_reserve(&bytes, PADDING_BYTES))
            memset(bytes.ptr + (bytes.len += PADDING_BYTES) - PADDING_BYTES, 'x', PADDING_BYTES);
    }
    if (deflated_at != SIZE_MAX)
        deflate_from(&bytes, deflated_at);
    return bytes;
}

/* What the descriptor does not take at once is lost, as is all beyond a few paddings. */
static void say_next_part(int fd)
{
    AUTO_BUF Buf said = {0};
    for (Str text = str_cut(&play.parts, PART_END); text.len; settle()) {
        AUTO_BUF Buf bytes = unescaped(&text);
        buf_add(&said, buf_str(&bytes));
        if (write(fd, bytes.ptr, bytes.len) < 0 || said.len > 4 * (size_t)PADDING_BYTES)
            break;
    }
    play.may_repeat = holds(buf_str(&said), "307") || holds(buf_str(&said), "308");
}

/* A redirect chooses its target, and must not be able to add a word or a line. */
static void check_request_line(Str line)
{
    size_t spaces = 0;
    for (size_t i = 0; i + 1 < line.len; i++) {
        REQUIRE(!iscntrl((unsigned char)line.ptr[i]));
        spaces += line.ptr[i] == ' ';
    }
    REQUIRE(spaces == 2 && str_ends(line, " HTTP/1.1\r"));
}

static void check_request(Str request, int port)
{
    bool is_authors = str_is(HEAD_TEXT(play.scene->head.adapter), "http");
    Str headers = request;
    check_request_line(str_cut(&headers, '\n'));
    play.has_left |= port != play.scene->port;
    play.latest_key = holds(headers, SECRET) ? SECRET : holds(headers, MODEL_KEY) ? MODEL_KEY : NULL;
    REQUIRE(!play.has_left || (is_authors && (port == SECRETS_PORT || port == OTHER_PORT)));
    REQUIRE(!play.has_left || (!play.latest_key && !holds(headers, AUTHORS_KEY)));
    REQUIRE(!holds(headers, SECRET) || port == SECRETS_PORT);
    REQUIRE(!holds(headers, MODEL_KEY) || port == MODEL_PORT);
    REQUIRE(!str_starts(request, "P") || play.requests == 0 || play.may_repeat); /* POST or PUT. */
    play.requests++;
}

static bool serve_request(void)
{
    static char request[2 * PADDING_BYTES];
    for (const Wire *wire = wires.all; wire < wires.all + wires.count; wire++) {
        ssize_t got = wire->far_fd < 0 ? 0 : read(wire->far_fd, request, sizeof request);
        if (got > 0) {
            check_request((Str){request, (size_t)got}, wire->port);
            say_next_part(wire->far_fd);
            return true;
        }
    }
    return false;
}

static void play_command(void)
{
    Message started = {.head.number = broker.last_id};
    int own[3];
    for (int stream = 0; stream < 3; stream++) {
        int ends[2];
        REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
        started.fds[stream] = ends[stream == STDIN_FILENO];
        own[stream] = ends[stream != STDIN_FILENO];
    }
    REQUIRE(command_on_started(&broker, &started));
    say_next_part(own[STDOUT_FILENO]);
    say_next_part(own[STDERR_FILENO]);
    int64_t status = 0;
    status = str_to_int(play.parts, &status) ? status : 0;
    REQUIRE(command_on_ended(&broker, &(Message){.head.status = {broker.last_id, status}}));
    for (int stream = 0; stream < 3; stream++)
        close(own[stream]);
}

static void check_success(Str json)
{
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value result;
    Error err;
    if (!json_read(&scratch.heap, json, &result, &err)) {
        REQUIRE(strcmp(err.code, ERR_TOO_DEEP) == 0); /* The envelope adds a level. A worker says so. */
        return;
    }
    Value ok = map_get(result, STR("ok"));
    Value status = map_get(result, STR("status_code"));
    REQUIRE(!play.scene->has_envelope || (ok.type == VALUE_BOOL && status.type == VALUE_INT));
    REQUIRE(!play.scene->has_envelope || !ok.boolean || status.integer / 100 == (play.scene->port ? 2 : 0));
    AUTO_BUF Buf respelt = {0};
    REQUIRE(json_write(&respelt, result, JSON_NON_FINITE, &err));
    REQUIRE(!play.latest_key || !holds(buf_str(&respelt), play.latest_key));
}

static bool on_result(void *owner, Message *message)
{
    (void)owner;
    REQUIRE(!play.has_ended && message->head.status.tail_bytes == 0);
    REQUIRE(!play.latest_key || !holds(message->body, play.latest_key));
    if (message->head.status.status == CALL_OK)
        check_success(message->body);
    play.has_ended = true;
    return true;
}

static void on_session_closed(void *owner, bool misbehaved)
{
    (void)owner, (void)misbehaved;
    fuzz_fail("that a call ends by its own timeout, before its run does", __FILE__, __LINE__);
}

static Channel *open_session(const Scene *scene)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_CALL_RESULT] = {on_result}};
    static const Peer peer = {handlers, on_session_closed};
    AUTO_BUF Buf settings = {0};
    buf_printf(&settings, SETTINGS, scene->port ? BY_URL : BY_COMMAND);
    broker.generation = generation_new(broker.loop, buf_str(&settings));
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    SessionHead head = {.id = 1, .role = scene->role, .data_key = "t", .started_us = now_us()};
    head.narrowing = narrowing_default();
    head.narrowing.http_max_response_bytes = RESPONSE_MAX_BYTES;
    REQUIRE(session_open(&broker, &(Message){.head.session = head, .fds = {pair[0]}}));
    return channel_open(broker.loop, pair[1], &peer, NULL);
}

/* When the broker waits for more than a reply has, the host hangs up. */
static void play_scene(Channel *worker)
{
    AUTO_BUF Buf call = {0};
    buf_printf(&call, "[[%s], {}]", play.scene->arguments);
    REQUIRE(channel_send(
        worker, &(Message){.type = MSG_CALL, .head.call = play.scene->head, .body = buf_str(&call)}));
    settle();
    if (!play.scene->port)
        play_command();
    for (int step = 0; settle(), !play.has_ended; step++) {
        REQUIRE(step < STEPS_MAX);
        if (!serve_request()) {
            wires_hang_up();
            wires_pass_time(STEP_MS);
        }
    }
}

void fuzz_one(Str input)
{
    Str name = str_cut(&input, PART_END);
    const Scene *scene = &scenes[COUNT_OF(scenes) - 1];
    while (scene > scenes && !str_is(name, scene->name))
        scene--;
    play = (__typeof__(play)){.scene = scene, .parts = input};
    broker.loop = broker.loop ? broker.loop : must(event_base_new());
    Channel *worker = open_session(scene);
    play_scene(worker);
    REQUIRE(play.requests || !scene->port);
    REQUIRE(LIST_FIRST(&broker.shares)->memory.used_bytes == 0);
    REQUIRE(broker.generation->egress->outlets[0].buffers.used_bytes == 0);
    channel_close(&worker);
    session_close_all(&broker);
    generation_release(broker.generation);
    wires_hang_up();
    wires.count = 0;
    REQUIRE(event_base_get_num_events(broker.loop, EVENT_BASE_COUNT_ADDED) == 0);
}
