/* Nested runs. Runs in the gateway. The tenant and the grant are the parent's, whatever the broker says. */
#include "gateway/nested.h"

#include "gateway/admission.h"
#include "gateway/broker_link.h"

typedef struct {
    Gateway *gateway;
    int64_t id, session_id;
    Buf overlay; /* While a workflow is being fetched. */
} Request;

/* A session that has ended has no call to answer, and its ids may be another broker's by now. */
static void answer(Request *request, unsigned status, Str json)
{
    if (broker_find_session(request->gateway, request->session_id))
        channel_send(request->gateway->broker,
                     &(Message){.type = MSG_NESTED_RESULT,
                                .head.status = {.id = request->id, .status = status},
                                .body = json});
    buf_free(&request->overlay);
    free(request);
}

static void refuse(Request *request, unsigned status, const char *kind, const char *message)
{
    AUTO_JSON json_object *reply = document_new();
    json_object *error = document_set(reply, "error", document_new());
    document_set_text(error, "kind", str_from(kind));
    document_set_text(error, "message", str_from(message));
    document_set_text(reply, "detail", str_from(message));
    answer(request, status, document_text(reply));
}

static void on_done(void *request, const RunReply *reply)
{
    if (reply->refusal.status)
        refuse(request, reply->refusal.status, "unavailable", reply->refusal.detail);
    else if (reply->json.len > CALL_MAX_BYTES)
        refuse(request, 413, "memory_exceeded", "the nested run's reply is larger than the limit of 16 MiB");
    else
        answer(request, reply->status, reply->json);
}

static void start(Request *request, Run *parent, RequestKind kind, Str body)
{
    AUTO_BUF Buf bytes = {.budget = &parent->account->buffers};
    buf_add(&bytes, body);
    buf_add(&bytes, buf_str(&request->overlay));
    if (bytes.failed) {
        refuse(request, 503, "unavailable", "this tenant has too many requests in flight");
        return;
    }
    Run *run = run_new(parent->account, kind, &bytes, on_done, request);
    run->overlay_bytes = request->overlay.len;
    buf_free(&request->overlay);
    run_nest(run, parent);
    admission_submit(run);
}

static void on_workflow(void *context, CallStatus status, Str workflow)
{
    Request *request = context;
    Run *parent = broker_find_session(request->gateway, request->session_id);
    if (parent && status == CALL_OK) {
        start(request, parent, REQUEST_RUN, workflow);
        return;
    }
    if (parent)
        parent->disturbed |= status == CALL_UNAVAILABLE;
    refuse(request, 404, "tool_error",
           status == CALL_NOT_FOUND ? "the tenant has stored no workflow of that name"
                                    : "the store is unavailable");
}

bool nested_on_request(void *owner, Message *message)
{
    Gateway *gateway = owner;
    Run *parent = broker_find_session(gateway, message->head.nested.session_id);
    Str workflow = HEAD_TEXT(message->head.nested.workflow);
    if (!parent)
        return true;
    Request *request = must(malloc(sizeof *request));
    *request = (Request){gateway, message->head.nested.id, parent->session_id, {0}};
    if (parent->lane->depth >= min_i64(parent->grant.limits[LIMIT_NESTING], RUN_DEPTH_MAX)) {
        refuse(request, 422, "nesting_exceeded", "max_nesting exceeded");
    } else if (workflow.len == 0) {
        start(request, parent, REQUEST_PTC, message->body);
    } else {
        buf_add(&request->overlay, message->body);
        if (!store_ask(&gateway->store, parent->account->tenant->data_key, STORE_DOCUMENT_GET,
                       FIELDS(FIELD_TEXT(STR("workflow")), FIELD_TEXT(workflow)), on_workflow, request))
            on_workflow(request, gateway->has_store ? CALL_UNAVAILABLE : CALL_NOT_FOUND, STR(""));
    }
    return true;
}
