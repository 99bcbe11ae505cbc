/*
 * Storing workflows and modules. Runs in the gateway. A workflow is a /run request, kept as it was sent once
 * a worker has found that it compiles; that worker also says what its schedules are.
 */
#include "gateway/document_routes.h"

#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/run_routes.h"
#include "gateway/store_link.h"
#include "lib/digest.h"
#include "lib/json.h"
#include "lib/options.h"

#include <unistr.h>

#define WORKFLOW FIELD_TEXT(STR("workflow"))
#define MODULE FIELD_TEXT(STR("module"))
#define DOCUMENT_MAX_BYTES (8 * MIB)

enum { MODULE_PATH_MAX_BYTES = 255 };

typedef struct {
    Exchange *exchange;
    char name[NAME_SIZE];
} Upload;

/* False, having refused the request, unless the body could be a document. */
static bool expect_text(Exchange *exchange)
{
    if (exchange->body.len > DOCUMENT_MAX_BYTES)
        exchange_refuse(exchange,
                        (Refusal){413, "REQUEST_TOO_LARGE", "A stored workflow or module has at most 8 MiB"});
    else if (exchange->body.len == 0 || u8_check((const uint8_t *)exchange->body.ptr, exchange->body.len))
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "The body is empty, or not UTF-8"});
    else
        return true;
    return false;
}

static void put(Exchange *exchange, Field kind, Str name, Str schedules)
{
    Field quota = FIELD_NUMBER(exchange->account->tenant->quotas[QUOTA_STORAGE_BYTES]);
    exchange_ask(exchange, STORE_DOCUMENT_PUT,
                 FIELDS(kind, FIELD_TEXT(name), FIELD_TEXT(str_without_bom(buf_str(&exchange->body))),
                        FIELD_TEXT(schedules), quota),
                 exchange_relay, exchange);
}

/* Prose compiles, by AINL's rules, with a warning that there is nowhere to start. */
static bool can_start(Value diagnostics)
{
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (str_is(value_str(map_get(list_at(diagnostics, i), STR("code"))), "AINL_NO_ENTRY"))
            return false;
    return true;
}

/* From a worker's {"schedules": [{"cron": …, "label": …}]} to the store's fields. */
static bool read_schedules(Str json, Buf *schedules)
{
    Budget budget = budget_of_bytes(32 * MIB);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Value reply;
    Error err;
    if (!json_read(&heap, json, &reply, &err) || map_get(reply, STR("ok")).type != VALUE_BOOL ||
        !map_get(reply, STR("ok")).boolean || !can_start(map_get(reply, STR("diagnostics"))))
        return false;
    Value list = map_get(reply, STR("schedules"));
    for (size_t i = 0; i < list_len(list); i++) {
        Value label = map_get(list_at(list, i), STR("label"));
        AUTO_BUF Buf overlay = {0};
        if (label.type == VALUE_STRING) {
            buf_add_c(&overlay, "{\"label\":");
            json_write_string(&overlay, value_str(label));
            buf_add_char(&overlay, '}');
        }
        fields_write(schedules, FIELDS(FIELD_TEXT(value_str(map_get(list_at(list, i), STR("cron")))),
                                       FIELD_TEXT(buf_str(&overlay))));
    }
    return !schedules->failed && schedules->len <= MIB;
}

static void on_validated(void *context, const RunReply *reply)
{
    AUTO_FREE Upload *upload = context;
    AUTO_BUF Buf schedules = {0};
    if (reply->status != 200)
        exchange_relay_run(upload->exchange, reply);
    else if (!read_schedules(reply->json, &schedules))
        exchange_reply(upload->exchange, 422, reply->json);
    else
        put(upload->exchange, WORKFLOW, str_from(upload->name), buf_str(&schedules));
}

/* No AINL source starts with a brace, so any other body is source. */
static void wrap_source(Exchange *exchange)
{
    AUTO_BUF Buf source = exchange->body;
    const char *strict = exchange_argument(exchange, "strict");
    exchange->body = (Buf){.budget = source.budget};
    buf_printf(&exchange->body,
               "{\"strict\":%s,\"code\":", !strict || option_is_true(strict) ? "true" : "false");
    json_write_string(&exchange->body, buf_str(&source));
    buf_add_char(&exchange->body, '}');
}

void workflow_route_put(Exchange *exchange, Str name)
{
    Upload upload = {.exchange = exchange};
    if (!name_is_plain(name) || !str_to_c(name, upload.name, sizeof upload.name)) {
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST,
                                            "A workflow's name is up to 63 letters, digits, - and _"});
        return;
    }
    if (!expect_text(exchange) || !account_admit_rate(exchange))
        return;
    if (!str_starts(str_trim(str_without_bom(buf_str(&exchange->body))), "{"))
        wrap_source(exchange);
    AUTO_BUF Buf copy = {.budget = exchange->body.budget};
    buf_add(&copy, buf_str(&exchange->body));
    if (copy.failed || exchange->body.failed)
        exchange_refuse(exchange, exchange_no_room);
    else
        admission_submit(run_new(exchange->account, REQUEST_VALIDATE, &copy, on_validated,
                                 memcpy(must(malloc(sizeof upload)), &upload, sizeof upload)));
}

void workflow_route_list(Exchange *exchange, Str name)
{
    (void)name;
    exchange_ask(exchange, STORE_DOCUMENT_LIST, FIELDS(WORKFLOW), exchange_relay, exchange);
}

void workflow_route_get(Exchange *exchange, Str name)
{
    exchange_ask(exchange, STORE_DOCUMENT_GET, FIELDS(WORKFLOW, FIELD_TEXT(name)), exchange_relay, exchange);
}

void workflow_route_delete(Exchange *exchange, Str name)
{
    exchange_ask(exchange, STORE_DOCUMENT_DELETE, FIELDS(WORKFLOW, FIELD_TEXT(name)), exchange_relay,
                 exchange);
}

/* The request's body has been replaced by the reply, which holds the token. */
static void on_token_set(void *context, CallStatus status, Str text)
{
    Exchange *exchange = context;
    exchange_relay(exchange, status, status == CALL_OK ? buf_str(&exchange->body) : text);
}

void workflow_route_issue_token(Exchange *exchange, Str name)
{
    AUTO_FREE char *token = token_new(WORKFLOW_TOKEN_PREFIX);
    Sha256 digest = sha256_of(str_from(token), STR(""));
    buf_free(&exchange->body);
    exchange->body.budget = NULL;
    buf_printf(&exchange->body, "{\"ok\":true,\"token\":\"%s\"}", token);
    exchange_ask(exchange, STORE_TOKEN_SET, FIELDS(FIELD_TEXT(name), FIELD_TEXT(str_from(digest.hex))),
                 on_token_set, exchange);
}

void workflow_route_revoke_token(Exchange *exchange, Str name)
{
    exchange_ask(exchange, STORE_TOKEN_SET, FIELDS(FIELD_TEXT(name), FIELD_TEXT(STR(""))), exchange_relay,
                 exchange);
}

/* Only a path in its shortest spelling could ever be found by an include. */
static bool is_module_path(Str path)
{
    bool ok = path.len <= MODULE_PATH_MAX_BYTES && !str_ends(path, "/");
    while (ok && path.len) {
        Str segment = str_cut(&path, '/');
        ok = segment.len && !str_is(segment, ".") && !str_is(segment, "..");
    }
    return ok;
}

void module_route_put(Exchange *exchange, Str path)
{
    if (!is_module_path(path))
        exchange_refuse(
            exchange, (Refusal){422, ERR_BAD_REQUEST,
                                "A module's path is relative, of at most 255 bytes, without . or .. in it"});
    else if (expect_text(exchange))
        put(exchange, MODULE, path, STR(""));
}

void module_route_list(Exchange *exchange, Str name)
{
    (void)name;
    exchange_ask(exchange, STORE_DOCUMENT_LIST, FIELDS(MODULE), exchange_relay, exchange);
}

static void on_module(void *exchange, CallStatus status, Str source)
{
    AUTO_BUF Buf reply = {0};
    buf_add_c(&reply, "{\"source\":");
    json_write_string(&reply, source);
    buf_add_char(&reply, '}');
    exchange_relay(exchange, status, status == CALL_OK ? buf_str(&reply) : source);
}

void module_route_get(Exchange *exchange, Str path)
{
    exchange_ask(exchange, STORE_DOCUMENT_GET, FIELDS(MODULE, FIELD_TEXT(path)), on_module, exchange);
}

void module_route_delete(Exchange *exchange, Str path)
{
    exchange_ask(exchange, STORE_DOCUMENT_DELETE, FIELDS(MODULE, FIELD_TEXT(path)), exchange_relay, exchange);
}
