/* The queue adapter: the tenant's own durable queues, kept by the store. */
#include "adapters/adapters.h"

enum { QUEUE_NAME_MAX_BYTES = 200, VISIBILITY_DEFAULT_MS = 30000, VISIBILITY_MAX_MS = 12 * 60 * 60 * 1000 };

static void put(Call *call, Field queue)
{
    AUTO_BUF Buf payload = {.budget = call->heap->budget};
    if (call_write_public(call, call_arg(call, 1), "message", JSON_COMPACT, &payload))
        call_store(call, STORE_QUEUE_PUT, FIELDS(call_quota(call), queue, FIELD_TEXT(buf_str(&payload))),
                   NULL);
}

static void get(Call *call, Field queue)
{
    int64_t visibility_ms = VISIBILITY_DEFAULT_MS;
    if (!call_read_seconds(call, call_arg(call, 1), "the visibility timeout", &visibility_ms))
        return;
    if (visibility_ms > VISIBILITY_MAX_MS)
        call_fail(call, CALL_BAD_ARGUMENTS, "the visibility timeout is more than %d seconds",
                  VISIBILITY_MAX_MS / 1000);
    else
        call_store(call, STORE_QUEUE_GET, FIELDS(queue, FIELD_NUMBER(visibility_ms)), NULL);
}

static void ack(Call *call, Field queue)
{
    Value given = call_arg(call, 1);
    Str receipt = value_str(given.type == VALUE_MAP ? map_get(given, STR("receipt")) : given);
    if (adapter_is_name(receipt, QUEUE_NAME_MAX_BYTES))
        call_store(call, STORE_QUEUE_ACK, FIELDS(queue, FIELD_TEXT(receipt)), NULL);
    else
        call_fail(call, CALL_BAD_ARGUMENTS,
                  "queue.Ack takes the message that queue.Get gave, or its receipt");
}

static void len(Call *call, Field queue)
{
    call_store(call, STORE_QUEUE_LEN, FIELDS(queue), NULL);
}

void queue_start(Call *call)
{
    static void (*const verbs[])(Call *, Field) = {
        [QUEUE_PUT] = put, [QUEUE_GET] = get, [QUEUE_ACK] = ack, [QUEUE_LEN] = len};
    Str name = value_str(call_arg(call, 0));
    if (adapter_is_name(name, QUEUE_NAME_MAX_BYTES))
        verbs[call->verb](call, FIELD_TEXT(name));
    else
        call_fail(call, CALL_BAD_ARGUMENTS,
                  "a queue's name is text of 1 to %d bytes, without control characters",
                  QUEUE_NAME_MAX_BYTES);
}
