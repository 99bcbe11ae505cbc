/*
 * Running a stored workflow by name. Runs in the gateway. The caller may hold
 * only that workflow's token: such a caller chooses the frame, and nothing else about the run.
 */
#include "gateway/workflow_calls.h"

#include "gateway/access.h"
#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/job_routes.h"
#include "gateway/run_routes.h"
#include "gateway/store_link.h"
#include "lib/digest.h"

/* No tenant's name. Strangers wait in a line of their own, and not in that of the leases. */
#define STRANGERS "?"

typedef struct {
    Exchange *exchange;
    char name[NAME_SIZE];
    bool as_job;
} Call;

/* A failure's details quote the workflow's source, which is not the token holder's to see. */
static void relay_to_stranger(void *exchange, const RunReply *reply)
{
    if (reply->refusal.status || reply->outcome == OUTCOME_OK) {
        exchange_relay_run(exchange, reply);
        return;
    }
    AUTO_JSON json_object *failure = document_new();
    document_set(failure, "ok", json_object_new_boolean(false));
    document_set_text(failure, "error", STR("the workflow failed"));
    document_set_text(document_set(failure, "error_structured", document_new()), "code", reply->code);
    exchange_reply(exchange, reply->status, document_text(failure));
}

static void run_now(Exchange *exchange, Str workflow, Str overlay)
{
    AUTO_BUF Buf request = {.budget = &exchange->account->buffers};
    buf_add(&request, workflow);
    buf_add(&request, overlay);
    buf_free(&exchange->body);
    if (request.failed) {
        exchange_refuse(exchange, exchange_no_room);
    } else if (account_admit_rate(exchange)) {
        Run *run = run_new(exchange->account, REQUEST_RUN, &request,
                           exchange->has_workflow_token ? relay_to_stranger : exchange_relay_run, exchange);
        run->overlay_bytes = overlay.len;
        admission_submit(run);
    }
}

/* The frame is checked to be one JSON object before it is spliced, so it can set no other field. */
static void start(const Call *call, Str workflow)
{
    Exchange *exchange = call->exchange;
    Str frame = exchange->body.len ? str_without_bom(buf_str(&exchange->body)) : STR("{}");
    if (!exchange_expect_object(exchange, frame))
        return;
    AUTO_BUF Buf overlay = {0};
    buf_add_c(&overlay, "{\"frame\":");
    buf_add(&overlay, frame);
    /* These would show a stranger the source. */
    if (exchange->has_workflow_token && !call->as_job)
        buf_add_c(&overlay, ",\"trace\":false,\"trajectory\":false,\"record_calls\":false");
    buf_add_char(&overlay, '}');
    if (overlay.failed || workflow.len + overlay.len > REQUEST_MAX_BYTES)
        exchange_refuse(exchange,
                        (Refusal){413, "REQUEST_TOO_LARGE",
                                  "The workflow and its frame are larger than the limit of 32 MiB"});
    else if (call->as_job)
        job_enqueue(exchange, str_from(call->name), workflow, buf_str(&overlay));
    else
        run_now(exchange, workflow, buf_str(&overlay));
}

static void on_workflow(void *context, CallStatus status, Str workflow)
{
    AUTO_FREE Call *call = context;
    if (status == CALL_OK)
        start(call, workflow);
    else
        exchange_refuse_for(call->exchange, status, workflow);
}

static void on_token_found(void *context, CallStatus status, Str answer)
{
    AUTO_FREE Call *call = context;
    Exchange *exchange = call->exchange;
    Field found[2];
    if (status == CALL_OK && fields_read(answer, "tt", found) &&
        (exchange->account = account_by_data_key(exchange->gateway, found[0].text)))
        start(call, found[1].text);
    else
        exchange_refuse(exchange,
                        status == CALL_UNAVAILABLE ? store_absence(exchange->gateway) : access_denied);
}

static void fetch_workflow(Exchange *exchange, Str name, bool as_job)
{
    Call *call = must(malloc(sizeof *call));
    *call = (Call){.exchange = exchange, .as_job = as_job};
    if (!str_to_c(name, call->name, sizeof call->name))
        name = STR("");
    if (!exchange->has_workflow_token) {
        if (!exchange_ask(exchange, STORE_DOCUMENT_GET, FIELDS(FIELD_TEXT(STR("workflow")), FIELD_TEXT(name)),
                          on_workflow, call))
            free(call);
        return;
    }
    Sha256 digest = sha256_of(access_token(exchange), STR(""));
    if (!store_ask(&exchange->gateway->store, STRANGERS, STORE_TOKEN_FIND,
                   FIELDS(FIELD_TEXT(name), FIELD_TEXT(str_from(digest.hex))), on_token_found, call))
        on_token_found(call, CALL_UNAVAILABLE, STR(""));
}

void workflow_route_run(Exchange *exchange, Str name)
{
    fetch_workflow(exchange, name, false);
}

void workflow_route_enqueue(Exchange *exchange, Str name)
{
    fetch_workflow(exchange, name, true);
}
