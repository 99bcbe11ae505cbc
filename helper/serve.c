/* From the broker's request to an adapter's call. Runs in the helper. The request's body is a tenant's. */
#include "helper/helper.h"

#define ARGUMENTS_MAX_BYTES (64 * MIB)

CallStatus serve_request(Layout *layout, const Message *request, Buf *reply, int64_t *folder_bytes)
{
    const MessageHead *head = &request->head;
    Budget budget = budget_of_bytes(ARGUMENTS_MAX_BYTES);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Task task = {layout, &heap, (unsigned)head->folder.verb, .deadline_ms = head->folder.deadline_ms,
                 .reply = reply};
    if (head->folder.adapter != ADAPTER_SQLITE && head->folder.adapter != ADAPTER_FS)
        return ledger_serve(&task, NULL, 0, folder_bytes);
    Value parts;
    Error err;
    if (!json_read(&heap, request->body, &parts, &err))
        return task_fail(&task, CALL_BAD_ARGUMENTS, "the call cannot be read: %s", err.message);
    task.args = list_at(parts, 0);
    task.options = list_at(parts, 1);
    CallStatus (*adapter)(Task *) = head->folder.adapter == ADAPTER_SQLITE ? sql_serve : files_serve;
    bool writes = catalog_at((AdapterId)head->folder.adapter)->verbs[task.verb].effect == EFFECT_IO_WRITE;
    return writes ? ledger_serve(&task, adapter, head->folder.allowed_bytes, folder_bytes) : adapter(&task);
}
