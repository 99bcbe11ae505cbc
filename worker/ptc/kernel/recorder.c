/* Storing a run's record. Runs in the worker, so the broker decides again whether any of it is kept. */
#include "worker/ptc/kernel/recorder.h"

#include "lib/json.h"
#include "worker/ptc/kernel/object.h"

#define ITEM_MAX_BYTES (6 * MIB) /* Twice this, escaped, still fits in a call with the rest of its batch. */
#define BATCH_BYTES MIB

bool recorder_keeps(const Session *session, Collection collection)
{
    return inspection_covers(session->host->inspection, collection) && !session->recorder.failure.code;
}

/* After one failure nothing more is sent, so a record with a gap never gets its end. */
static void send(Session *session, const char *outcome)
{
    Recorder *recorder = &session->recorder;
    Value unused;
    Error err;
    if (recorder_keeps(session, COLLECTION_ACTIVITY) && list_len(recorder->unsent) &&
        !session_call(session, "ptc_runner", "RECORD",
                      LIST(session, word_of(session, outcome), recorder->unsent), &unused, &err))
        recorder->failure = err;
    recorder->unsent = value_null();
    recorder->unsent_bytes = 0;
}

void recorder_flush(Session *session)
{
    send(session, "");
}

void recorder_add(Session *session, Collection collection, Value id, Value item)
{
    Recorder *recorder = &session->recorder;
    Heap *heap = &session->host->heap;
    AUTO_BUF Buf json = {.budget = heap->budget};
    Error err;
    if (!recorder_keeps(session, collection))
        return;
    if (recorder->unsent_bytes > BATCH_BYTES || list_len(recorder->unsent) == INSPECTION_BATCH_MAX)
        recorder_flush(session);
    unsigned masking = collection == COLLECTION_CAPABILITY_CALLS ? JSON_MASKED : 0;
    bool fits = json_write_at_most(&json, item, JSON_EMBEDDED | JSON_LOSSY | masking, ITEM_MAX_BYTES, &err) &&
                json.len <= ITEM_MAX_BYTES;
    Value text = text_of(session, fits ? buf_str(&json) : STR("{\"too_large\":true}"));
    recorder->unsent = list_append(heap, list_len(recorder->unsent) ? recorder->unsent : value_list(heap, 0),
                                   LIST(session, word_of(session, collection_names[collection]), id, text));
    recorder->unsent_bytes += text.len;
}

/* The store takes a record that is given its outcome to be complete. */
void recorder_close(Session *session, const char *outcome, Buf *reply)
{
    Error *failure = &session->recorder.failure;
    send(session, session->untold ? "" : outcome);
    if (session->untold && recorder_keeps(session, COLLECTION_ACTIVITY))
        error_set(failure, ERR_ADAPTER, "the record is incomplete: a call or its result was lost");
    buf_printf(reply, ",\"run_id\":\"%s\",\"recorded\":%s", session->host->trace_id,
               recorder_keeps(session, COLLECTION_ACTIVITY) ? "true" : "false");
    if (failure->code) {
        buf_add_c(reply, ",\"record_error\":");
        json_write_string(reply, str_from(failure->message));
    }
}
