/*
 * All that compromised workers and helpers can say to the gateway and the broker, and through them to the
 * store. The input is a script: one of `commands` a line. After a line that starts with `&`, the next follows
 * at once.
 */
#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/jobs.h"
#include "lib/json.h"
#include "messages/wire.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/service/stage.h"

#include <sys/socket.h>

enum { LINES_MAX = 64, PADDING_MAX_BYTES = 300000 /* More than a socket takes at once. */ };

#define SETTINGS(has_command)                                                                                \
    "{\"enabled\": -1, \"allowed\": -1, \"has_store\": true, \"max_workers\": 8, \"configs\": [],"           \
    " \"flags\": {\"limits\": {\"max_time_ms\": 9000, \"max_adapter_calls\": 50, \"max_nesting\": 3,"        \
    "                          \"max_subagent_budget\": 5, \"max_memory_bytes\": 1000000}},"                 \
    " \"broker\": {\"ptc_runner\": {\"command\": " #has_command "}, \"llm_query\": {\"command\": true}},"    \
    " \"tenants\": {"                                                                                        \
    "  \"caged\": {\"profile\": {\"forbidden_privilege_tiers\": [\"local_state\", \"network\"]}},"           \
    "  \"free\": {\"quota\": {\"storage_bytes\": 2000, \"concurrent_runs\": 3}, \"pass_keys\": [\"_id\"],"   \
    "   \"ptc\": {\"inspection\": \"private\", \"manifest\": \"{}\","                                        \
    "            \"tools\": {\"rows\": {\"json\": \"[{\\\"a\\\": 1}, {\\\"a\\\": \\\"b\\\"}]\"},"            \
    "                        \"flow\": {\"workflow\": \"w\"}, \"lost\": {\"workflow\": \"none\"}}}}}}"

const Vocabulary fuzz_vocabulary = {0};

static struct {
    int64_t submitted, answered, gone;
    Run *newest;          /* Until it is gone. */
    size_t padding_bytes; /* For the next message. */
    bool has_reloaded;
} script;

static Str word(Str *rest)
{
    return str_cut(rest, ' ');
}

static int64_t number(Str *rest)
{
    int64_t value = 0;
    return str_to_int(word(rest), &value) ? value : 0;
}

static size_t number_below(Str *rest, size_t bound)
{
    return (size_t)number(rest) % bound;
}

/* It may fill the field, and leave no NUL. */
static void copy_bytes(void *field, size_t size, Str text)
{
    memcpy(field, text.ptr, min_size(text.len, size));
}

static Puppet *speaker_of(const Troupe *troupe)
{
    static Puppet nobody;
    return troupe->speaker ? troupe->speaker : &nobody;
}

static Line *line_named(Str name)
{
    return str_is(name, "child")    ? &speaker_of(&stage.children)->line
           : str_is(name, "broker") ? &speaker_of(&stage.workers)->broker
                                    : &speaker_of(&stage.workers)->line;
}

static void say(const char *line, Message message)
{
    static char blanks[PADDING_MAX_BYTES];
    message.tail = (Str){memset(blanks, ' ', script.padding_bytes), script.padding_bytes};
    script.padding_bytes = 0;
    channel_send(line_named(str_from(line))->channel, &message);
}

static bool has_private_key(Value value)
{
    for (size_t i = 0; i < list_len(value); i++)
        if (has_private_key(list_at(value, i)))
            return true;
    for (size_t i = 0; i < map_len(value); i++)
        if (str_starts(value_str(map_at(value, i).key), "_") || has_private_key(map_at(value, i).value))
            return true;
    return false;
}

/* Whatever the workers have said, no run gets more than its tenant has, and no program sees a private key. */
void worker_on_run(Puppet *worker, const Message *message)
{
    const RunHead *head = &message->head.run;
    Grant within = head->grant;
    worker->is_caged = head->grant.forbidden[FORBID_PRIVILEGE_TIERS] & 1U << TIER_NETWORK &&
                       head->grant.forbidden[FORBID_PRIVILEGE_TIERS] & 1U << TIER_LOCAL_STATE;
    grant_narrow(&within, &settings_tenant(&stage.gateway->settings, STR("free"))->grant);
    REQUIRE(memcmp(&within, &head->grant, sizeof within) == 0);

    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value request;
    Error err;
    Str text = str_slice(message->body, 0, message->body.len - (size_t)head->context_bytes);
    REQUIRE(head->role != LISP_PROGRAM ||
            (json_read(&scratch.heap, text, &request, &err) && !has_private_key(request)));
}

static void on_answer(void *context, const RunReply *reply)
{
    (void)context;
    Error err;
    REQUIRE(reply->refusal.status || (str_starts(reply->json, "{") && json_check(reply->json, &err)));
    script.answered++;
}

static void on_gone(void *run, bool disturbed)
{
    (void)disturbed;
    script.newest = script.newest == run ? NULL : script.newest;
    script.gone++;
}

/* run TENANT KIND [ROLE] */
static void submit(Str rest)
{
    Account *account =
        account_by_data_key(stage.gateway, str_is(word(&rest), "caged") ? STR("caged") : STR("free"));
    Buf body = {.budget = &account->buffers};
    buf_add_c(&body, "{}");
    Run *run = run_new(account, (RequestKind)number_below(&rest, REQUEST_PTC + 1), &body, on_answer, NULL);
    run->context = script.newest = run;
    run->on_gone = on_gone;
    run->trace_id = (Uuid){{'t', (char)('A' + script.submitted)}};
    LispRole role = (LispRole)number_below(&rest, LISP_ANALYSIS + 1);
    if (run->role && role >= LISP_INSPECT)
        run->role = role;
    script.submitted++;
    admission_submit(run);
}

/* job MAY_REPEAT */
static void enqueue(Str rest)
{
    Field none = FIELD_TEXT(STR(""));
    store_ask(&stage.gateway->store, "free", STORE_JOB_ADD,
              FIELDS(FIELD_TEXT(STR("{}")), none, none, none, none, FIELD_NUMBER(number(&rest) != 0),
                     FIELD_NUMBER(LIMIT_NONE), FIELD_NUMBER(LIMIT_NONE), FIELD_NUMBER(60000)),
              NULL, NULL);
    jobs_notice(account_by_data_key(stage.gateway, STR("free")));
}

static void stop(Str rest)
{
    (void)rest;
    if (script.newest)
        run_stop(script.newest);
}

/* as NUMBER: the worker that speaks from now on. */
static void pick_worker(Str rest)
{
    if (stage.workers.count)
        stage.workers.speaker = &stage.workers.all[number_below(&rest, stage.workers.count)];
}

/* narrow WORD VALUE WORD VALUE OPTIONS: sets any two words of the head. */
static void narrow(Str rest)
{
    Message message = {.type = MSG_NARROW, .head.narrowing = narrowing_default()};
    for (int i = 0; i < 2; i++) {
        size_t at = number_below(&rest, sizeof(Narrowing) / sizeof(int64_t)) * sizeof(int64_t);
        int64_t value = number(&rest);
        memcpy((char *)&message.head + at, &value, sizeof value);
    }
    message.body = rest;
    say("gateway", message);
}

static void pad(Str bytes)
{
    script.padding_bytes = number_below(&bytes, PADDING_MAX_BYTES);
}

static void want_module(Str path)
{
    say("gateway", (Message){.type = MSG_WANT_MODULE, .body = path});
}

static void want_broker(Str rest)
{
    (void)rest;
    say("gateway", (Message){.type = MSG_WANT_BROKER});
}

/* result OUTCOME CODE BODY */
static void result(Str rest)
{
    Message message = {.type = MSG_RESULT, .head.result.outcome = number(&rest)};
    copy_bytes(message.head.result.code, CODE_SIZE, word(&rest));
    message.body = rest;
    say("gateway", message);
}

/* call ADAPTER VERB BODY */
static void call(Str rest)
{
    Message message = {.type = MSG_CALL};
    copy_bytes(message.head.call.adapter, sizeof message.head.call.adapter, word(&rest));
    copy_bytes(message.head.call.verb, sizeof message.head.call.verb, word(&rest));
    message.body = rest;
    say("broker", message);
}

/* folder STATUS BYTES BODY */
static void folder_result(Str rest)
{
    Message message = {.type = MSG_FOLDER_RESULT, .head.status.status = number(&rest)};
    message.head.status.folder_bytes = number(&rest);
    message.body = rest;
    say("child", message);
}

/* Descriptors go with the bytes, though a worker's filter would not let it send any. */
static void write_raw(const Line *line, size_t fd_count, Str bytes)
{
    static const int fds[MESSAGE_FDS_MAX] = {0};
    if (line->channel)
        wire_write(line->fd, &(struct iovec){(void *)bytes.ptr, bytes.len}, 1, fds, fd_count);
}

/* raw LINE DESCRIPTORS BYTES */
static void raw(Str rest)
{
    const Line *line = line_named(word(&rest));
    size_t fd_count = number_below(&rest, MESSAGE_FDS_MAX + 1);
    write_raw(line, fd_count, rest);
}

/* frame LINE TYPE LENGTH */
static void frame(Str rest)
{
    const Line *line = line_named(word(&rest));
    Frame forged = {.type = (uint32_t)number(&rest)};
    forged.body_bytes = (uint32_t)number(&rest);
    write_raw(line, 0, (Str){(const char *)&forged, sizeof forged});
}

static void hang_up(Str name)
{
    channel_close(&line_named(name)->channel);
}

static void stop_reading(Str name)
{
    if (line_named(name)->channel)
        shutdown(line_named(name)->fd, SHUT_RD);
}

/* exit child|worker STATUS */
static void end_process(Str rest)
{
    Troupe *troupe = str_is(word(&rest), "child") ? &stage.children : &stage.workers;
    puppet_exit(troupe, speaker_of(troupe), (int)number(&rest));
}

static void pass_time(Str ms)
{
    stage_pass_time((int64_t)number_below(&ms, 100000));
}

/* What a peer sees when the broker or the store has been restarted. */
static void relink(Str name)
{
    stage_link(str_is(name, "broker") ? ROLE_GATEWAY : ROLE_STORE, ROLE_BROKER);
}

static void reload(Str rest)
{
    script.has_reloaded = true;
    stage_reload(str_is(rest, "command") ? SETTINGS(true) : SETTINGS(false));
}

static const struct {
    const char *name;
    void (*run)(Str rest);
} commands[] = {
    {"run", submit},
    {"job", enqueue},
    {"stop", stop},
    {"as", pick_worker},
    {"narrow", narrow},
    {"module", want_module},
    {"session", want_broker},
    {"result", result},
    {"call", call},
    {"folder", folder_result},
    {"raw", raw},
    {"frame", frame},
    {"close", hang_up},
    {"deaf", stop_reading},
    {"exit", end_process},
    {"wait", pass_time},
    {"relink", relink},
    {"reload", reload},
    {"pad", pad},
};

static void obey(Str line)
{
    bool hurries = str_starts(line, "&");
    line = str_skip(line, hurries);
    Str name = word(&line);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_is(name, commands[i].name))
            commands[i].run(line);
    for (bool busy = !hurries; busy; busy = puppets_kill(true))
        stage_settle();
}

/* With every puppet dead and the zygote gone, each run has had its one answer, and nothing is held. */
static void clear_stage(void)
{
    stage_settle();
    channel_close(&stage.supervised[ROLE_ZYGOTE].channel);
    if (script.has_reloaded)
        stage_reload(SETTINGS(false));
    do
        stage_settle();
    while (puppets_kill(false));
    stage_stop_waiting_runs();
    REQUIRE(account_by_data_key(stage.gateway, STR("free"))->jobs_held == 0);
    REQUIRE(script.answered == script.submitted);
    REQUIRE(script.gone == script.submitted);
    REQUIRE(LIST_EMPTY(&stage.gateway->sessions) && stage.gateway->buffers.used_bytes == 0);
    for (size_t depth = 0; depth <= RUN_DEPTH_MAX; depth++)
        REQUIRE(stage.gateway->admission.running[depth] == 0);
    REQUIRE(LIST_EMPTY(&stage.broker->sessions) && LIST_EMPTY(&stage.broker->nested));
    REQUIRE(LIST_EMPTY(&stage.broker->commands) && LIST_EMPTY(&stage.broker->folders));
    REQUIRE(stage.gateway->broker && stage.gateway->store.channel && stage.broker->store.channel);
}

static void put_document(const char *kind, const char *name)
{
    store_ask(&stage.gateway->store, "free", STORE_DOCUMENT_PUT,
              FIELDS(FIELD_TEXT(str_from(kind)), FIELD_TEXT(str_from(name)), FIELD_TEXT(STR("{}")),
                     FIELD_TEXT(STR("")), FIELD_NUMBER(LIMIT_NONE)),
              NULL, NULL);
}

void fuzz_one(Str input)
{
    if (!stage.loop) {
        stage_start(SETTINGS(false));
        put_document("workflow", "w");
        put_document("module", "m");
        stage_save_store();
    }
    memset(&script, 0, sizeof script);
    stage.workers = stage.children = (Troupe){0};
    stage_reset_store();
    stage_link(ROLE_GATEWAY, ROLE_ZYGOTE);
    for (int i = 0; i < LINES_MAX && input.len; i++)
        obey(str_cut(&input, '\n'));
    clear_stage();
}
