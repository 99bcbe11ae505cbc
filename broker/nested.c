/* Runs below a call (call_nested of adapters/call.h). Runs in the broker, which asks the gateway for the
 * worker. */
#include "broker/broker.h"

#include "policy/firewall.h"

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

/* What the firewall removed below is reported above too. These are a worker's words, so they are bounded. */
static void inherit_withheld(Buf *withheld, Str reply)
{
    static const char key[] = "\"withheld\"";
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parsed;
    Error err;
    if (!memmem(reply.ptr, reply.len, key, strlen(key)) || !json_read(&scratch.heap, reply, &parsed, &err))
        return;
    Value paths = map_get(parsed, STR("withheld"));
    for (size_t i = 0; i < list_len(paths) && i <= WITHHELD_LISTED_MAX; i++) {
        withheld->len -= withheld->len > 0; /* Its closing bracket. */
        buf_add_char(withheld, withheld->len ? ',' : '[');
        json_write_string(withheld, i < WITHHELD_LISTED_MAX ? str_slice(value_str(list_at(paths, i)), 0, KIB)
                                                            : STR(WITHHELD_MORE));
        buf_add_char(withheld, ']');
    }
}

bool nested_on_result(void *broker, Message *message)
{
    Nested *nested = LIST_FIRST(&((Broker *)broker)->nested);
    while (nested && nested->id != message->head.status.id)
        nested = LIST_NEXT(nested, link);
    if (nested) {
        inherit_withheld(&open_call_of(nested->call)->withheld, message->body);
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
