/*
 * All that a client can say to the gateway, and through it to the broker and the store. The client may know
 * the tokens of the tenant `own` and of the operator, and one webhook's of the tenant `victim`, but never
 * that tenant's own. Each part of the input is one of `commands`, or else a request: its first line, its
 * headers, and after a line of `>` its body. After a part that starts with `&`, the next follows at once.
 */
#include "lib/digest.h"
#include "lib/json.h"
#include "lib/uuid.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/http/client.h"
#include "tests/fuzz/service/stage.h"

#include <sys/socket.h>

enum { PARTS_MAX = 24, REQUESTS_MAX = 200, CLIENTS_MAX = 4, FILLER_BYTES = 8000, LONGEST_WAIT_MS = 61000 };

/* It is in all that the victim has stored. No input holds it, since it is chosen at the start. */
static Uuid secret, victim_token;

#define SETTINGS                                                                                             \
    "{\"enabled\": -1, \"allowed\": -1, \"has_store\": true, \"has_tokens\": true, \"max_workers\": 4,"      \
    " \"configs\": [], \"flags\": {}, \"broker\": {}, \"operator_tokens\": [\"%s\"],"                        \
    " \"listener\": {\"address\": \"127.0.0.1\", \"port\": 8770}, \"tenants\": {"                            \
    "  \"own\": {\"token_sha256\": [\"%s\"], \"quota\": {\"storage_bytes\": 20000, \"concurrent_runs\": 2,"  \
    "           \"queued_jobs\": 4, \"runs_per_second\": 12}},"                                              \
    "  \"victim\": {\"token_sha256\": [\"%s\"], \"env\": {\"SECRET\": \"%s\"}}}}"

/* clang-format off */
const Vocabulary fuzz_vocabulary = {.values = (const char *const[]){
    "GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "HTTP/1.0", "*", "/run", "/enqueue", "/usage", "/metrics",
    "/jobs?status=done&limit=1&from=2", "/jobs/$job_id", "/jobs/$their_job", "/jobs/$their_job/cancel",
    "/result/$job_id?wait=1e9", "/workflows", "/workflows/w", "/workflows/w/run", "/workflows/w/token",
    "/workflows/hook/run?token=$their_hook", "/workflows/%77/enqueue?rerun=1", "/modules/m", "/modules/a%2F..%00",
    "/queues/q", "/queues/q/get", "/queues/%ff/ack", "/console/../usage", "http://localhost/run", "own", "operator",
    "$token", "$their_hook", "Authorization:", "Content-Length:", "Transfer-Encoding:", "chunked", "Host:",
    "Origin:", "Expect:", "100-continue", "Idempotency-Key:", "Connection:", "close", "Ainl-Stop-On-Disconnect:", "~", "~ ", "$filler", "0", "-1",
    "99999999999999999999", "null", "{}", "\"\\u0000\"", "\"@every 1s\"", "\"61 * * * *\"", NULL}};
/* clang-format on */

static struct {
    Client clients[CLIENTS_MAX];
    size_t client_count;
    Client *client;
    bool workers_stall, is_local;
} script;

/* What `$name` stands for. The first few are the last that a reply gave. */
enum { JOB_ID, TOKEN, RECEIPT, LEARNT_COUNT, THEIR_JOB = LEARNT_COUNT, THEIR_HOOK, FILLER };
static struct {
    const char *name;
    char value[FILLER_BYTES];
} variables[] = {{"job_id"}, {"token"}, {"receipt"}, {"their_job"}, {"their_hook"}, {"filler"}};

static void learn(Str replies)
{
    for (size_t i = 0; i < LEARNT_COUNT; i++) {
        AUTO_BUF Buf key = {0};
        buf_printf(&key, "\"%s\":\"", variables[i].name);
        for (const char *at; (at = memmem(replies.ptr, replies.len, key.ptr, key.len));) {
            Str rest = str_skip(replies, (size_t)(at - replies.ptr) + key.len);
            if (!str_to_c(str_cut(&rest, '"'), variables[i].value, FILLER_BYTES) || !rest.len)
                break;
            replies = rest;
        }
    }
}

/* Replaces the variables, and each of `line_ends` with CRLF. */
static void expand(Buf *out, Str text, const char *line_ends)
{
    while (text.len) {
        size_t i = 0;
        while (i < COUNT_OF(variables) &&
               !(*text.ptr == '$' && str_starts(str_skip(text, 1), variables[i].name)))
            i++;
        if (i < COUNT_OF(variables))
            buf_add_c(out, variables[i].value);
        else
            buf_add(out, *text.ptr && strchr(line_ends, *text.ptr) ? STR("\r\n") : str_slice(text, 0, 1));
        text = str_skip(text, 1 + (i < COUNT_OF(variables) ? strlen(variables[i].name) : 0));
    }
}

/*
 * A worker's reply is its request, so the input chooses that too; like a real failure, it quotes the source.
 * Only a webhook's bare frame gives a success that quotes nothing.
 */
void worker_on_run(Puppet *worker, const Message *message)
{
    const RunHead *head = &message->head.run;
    Str request = str_slice(message->body, 0, message->body.len - (size_t)head->context_bytes);
    Str source = str_slice(request, 0, request.len - (size_t)head->overlay_bytes);
    Error err;
    Message reply = {.type = MSG_RESULT, .head.result = {OUTCOME_FAILED, "FAILED"}, .body = source};
    if (!str_starts(source, "{") || !json_check(source, &err))
        reply = (Message){.type = MSG_RESULT, .head.result = {OUTCOME_INVALID}, .body = STR("{}")};
    else if (text_holds(request, "{\"frame\":{},"))
        reply = (Message){.type = MSG_RESULT, .body = STR("{\"ok\":true}")};
    if (!script.workers_stall)
        worker->is_condemned = channel_send(worker->line.channel, &reply);
}

static void send_request(Client *client, Str text)
{
    const char *mark = memmem(text.ptr, text.len, "\n>\n", 3);
    size_t head_bytes = mark ? (size_t)(mark - text.ptr) : text.len;
    AUTO_BUF Buf body = {0};
    AUTO_BUF Buf request = {0};
    expand(&body, str_skip(text, head_bytes + 3), "");
    expand(&request, str_slice(text, 0, head_bytes), "\n~");
    if (!text_holds(buf_str(&request), "\nHost:"))
        buf_add_c(&request, "\r\nHost: localhost");
    buf_printf(&request, "\r\nContent-Length: %zu\r\n\r\n", body.len);
    buf_add(&request, buf_str(&body));
    client_send(client, buf_str(&request));
}

/* raw BYTES: a `~` is CRLF. */
static void send_raw(Str text)
{
    AUTO_BUF Buf bytes = {0};
    expand(&bytes, text, "~");
    client_send(script.client, buf_str(&bytes));
}

static void connect_again(Str rest)
{
    (void)rest;
    if (script.client_count < CLIENTS_MAX)
        *(script.client = &script.clients[script.client_count++]) = client_open();
}

/* shut both|write */
static void shut(Str how)
{
    shutdown(script.client->fd, str_is(how, "both") ? SHUT_RDWR : SHUT_WR);
}

static void pass_time(Str text)
{
    int64_t ms = 0;
    stage_pass_time(str_to_int(text, &ms) ? max_i64(ms, 0) % LONGEST_WAIT_MS : 0);
}

static void stall_workers(Str rest)
{
    script.workers_stall = !str_is(rest, "off");
}

/* What the gateway sees when the broker or the store has been restarted. */
static void relink(Str name)
{
    stage_link(ROLE_GATEWAY, str_is(name, "broker") ? ROLE_BROKER : ROLE_STORE);
}

/* As a service without --tenants, whose sole tenant is `own`. */
static void drop_tokens(Str rest)
{
    (void)rest;
    script.is_local = true;
    stage.gateway->has_tokens = false;
}

static const struct {
    const char *name;
    void (*run)(Str rest);
} commands[] = {
    {"raw", send_raw},        {"connect", connect_again}, {"shut", shut},         {"wait", pass_time},
    {"stall", stall_workers}, {"relink", relink},         {"local", drop_tokens},
};

static void obey(Str part)
{
    bool hurries = str_starts(part, "&");
    Str rest = part = str_skip(part, hurries);
    Str name = str_cut(&rest, ' ');
    size_t i = 0;
    while (i < COUNT_OF(commands) && !str_is(name, commands[i].name))
        i++;
    if (i < COUNT_OF(commands))
        commands[i].run(rest);
    else
        send_request(script.client, part);
    size_t seen = script.client->received.len;
    for (i = 0; !hurries && i < script.client_count; i++)
        client_receive(&script.clients[i]);
    learn(str_skip(buf_str(&script.client->received), seen));
}

/* Adds the reply's body to `bodies`. */
static void ask_as_victim(Client *client, const char *target, const char *body, Buf *bodies)
{
    AUTO_BUF Buf text = {0};
    buf_printf(&text, "%s HTTP/1.1\nAuthorization: Bearer %s\n>\n%s", target, victim_token.text, body);
    size_t seen = client->received.len;
    send_request(client, buf_str(&text));
    client_receive(client);
    Str reply = str_skip(buf_str(&client->received), seen);
    REQUIRE(str_starts(reply, "HTTP/1.1 200 "));
    learn(reply);
    str_cut(&reply, '{');
    buf_add(bodies, reply);
}

static Buf victims_view(void)
{
    static const char *const targets[] = {"GET /workflows", "GET /workflows/w",     "GET /modules",
                                          "GET /modules/m", "GET /jobs/$their_job", "GET /queues/q"};
    Buf view = {0};
    Client client = client_open();
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        ask_as_victim(&client, targets[i], "", &view);
    client_close(&client);
    REQUIRE(text_holds(buf_str(&view), secret.text));
    return view;
}

static void furnish_victim(void)
{
    static const char *const targets[] = {"PUT /workflows/w", "PUT /workflows/hook",
                                          "PUT /modules/m",   "POST /workflows/hook/token",
                                          "POST /queues/q",   "POST /enqueue"};
    AUTO_BUF Buf body = {0};
    AUTO_BUF Buf replies = {0};
    buf_printf(&body, "{\"ok\": true, \"code\": \"%s\"}", secret.text);
    Client client = client_open();
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        ask_as_victim(&client, targets[i], body.ptr, &replies);
    client_close(&client);
    memcpy(variables[THEIR_JOB].value, variables[JOB_ID].value, FILLER_BYTES);
    memcpy(variables[THEIR_HOOK].value, variables[TOKEN].value, FILLER_BYTES);
}

/* Until every worker is dead, and every timeout has passed: one for each pipelined request, at worst. */
static void wind_down(void)
{
    stage_settle();
    channel_close(&stage.supervised[ROLE_ZYGOTE].channel);
    bool is_open = false;
    for (int round = 0; round < 3 || (is_open && round < REQUESTS_MAX); round++) {
        stage_pass_time(round ? LONGEST_WAIT_MS : 0);
        do
            stage_settle();
        while (puppets_kill(false));
        is_open = false;
        for (size_t i = 0; i < script.client_count; i++) {
            client_receive(&script.clients[i]);
            is_open |= !script.clients[i].is_over;
        }
    }
    stage_stop_waiting_runs(); /* Jobs wait for a worker for ever. */
}

static Buf set_stage(void)
{
    AUTO_BUF Buf settings = {0};
    secret = uuid_new();
    victim_token = uuid_new();
    memset(variables[FILLER].value, 'a', FILLER_BYTES - 1);
    buf_printf(&settings, SETTINGS, sha256_of(STR("operator"), STR("")).hex,
               sha256_of(STR("own"), STR("")).hex, sha256_of(str_from(victim_token.text), STR("")).hex,
               secret.text);
    stage_start(settings.ptr);
    client_start_server();
    stage_link(ROLE_GATEWAY, ROLE_ZYGOTE);
    furnish_victim();
    wind_down();
    stage_save_store();
    return victims_view();
}

/* Each of these is a token, or a path that needs none. */
static bool may_be_served(Str sent)
{
    static const char *const keys[] = {"own",     "operator", WORKFLOW_TOKEN_PREFIX,
                                       "/health", "/ready",   "/console"};
    bool may = script.is_local;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        may |= text_holds(sent, keys[i]);
    return may;
}

static void check_client(Client *client)
{
    REQUIRE(client->is_over);
    REQUIRE(!text_holds(buf_str(&client->received), secret.text));
    bool may = may_be_served(buf_str(&client->sent));
    REQUIRE(client_close(client) == 0 || may);
}

static void check_nothing_is_held(const Gateway *gateway)
{
    REQUIRE(gateway->buffers.used_bytes == 0 && gateway->stranger_buffers.used_bytes == 0);
    for (const Account *account = gateway->accounts; account->tenant; account++)
        REQUIRE(account->waiters == 0 && account->jobs_held == 0);
    REQUIRE(LIST_EMPTY(&stage.broker->sessions) && gateway->broker && gateway->store.channel);
}

void fuzz_one(Str input)
{
    static Buf first_view;
    if (!stage.loop)
        first_view = set_stage();
    for (size_t i = 0; i < LEARNT_COUNT; i++)
        variables[i].value[0] = '\0';
    stage.workers = (Troupe){0};
    stage_reset_store();
    stage_link(ROLE_GATEWAY, ROLE_ZYGOTE);
    obey(STR("connect"));
    for (int i = 0; i < PARTS_MAX && input.len; i++)
        obey(str_cut(&input, PART_END));
    wind_down();
    for (size_t i = 0; i < script.client_count; i++)
        check_client(&script.clients[i]);
    memset(&script, 0, sizeof script);
    stage.gateway->has_tokens = true;
    check_nothing_is_held(stage.gateway);
    AUTO_BUF Buf view = victims_view();
    REQUIRE(str_equal(buf_str(&view), buf_str(&first_view)));
}
