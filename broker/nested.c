/* Runs below a call (call_nested of adapters/call.h). Runs in the broker, which asks the gateway for the
 * worker. */
#include "broker/broker.h"

typedef struct Nested {
    LIST_ENTRY(Nested) link;
    int64_t id;
    Call *call;
    NestedDone *done;
} Nested;

/* A call is aborted only when its session ends, and on hearing that, the gateway stops the runs below it. */
static void nested_free(void *work)
{
    Nested *nested = work;
    LIST_REMOVE(nested, link);
    free(nested);
}

bool nested_on_result(void *broker, Message *message)
{
    Nested *nested = LIST_FIRST(&((Broker *)broker)->nested);
    while (nested && nested->id != message->head.status.id)
        nested = LIST_NEXT(nested, link);
    if (nested) {
        nested->done(nested->call, (int)message->head.status.status, message->body);
        nested_free(nested);
    }
    return true;
}

void call_nested(Call *call, Str workflow, Str body, NestedDone *done)
{
    OpenCall *open = open_call_of(call);
    Broker *broker = open->session->broker;
    Message message = {.type = MSG_NESTED,
                       .head.nested = {.id = ++broker->last_id, .session_id = open->session->id},
                       .body = body};
    if (!str_to_c(workflow, message.head.nested.workflow, sizeof message.head.nested.workflow) ||
        !channel_send(broker->gateway, &message)) {
        call_fail(call, CALL_UNAVAILABLE, "no worker could be asked for");
        return;
    }
    Nested *nested = must(malloc(sizeof *nested));
    *nested = (Nested){.id = message.head.nested.id, .call = call, .done = done};
    LIST_INSERT_HEAD(&broker->nested, nested, link);
    open->abort = nested_free;
    open->work = nested;
}
