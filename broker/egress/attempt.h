/* One request on the wire: one URL, sent at most once unless it is safe to repeat. */
#pragma once

#include "broker/egress/egress.h"

/* Why we stopped a transfer ourselves, if we did. */
typedef enum {
    NOT_STOPPED,
    STOPPED_ADDRESS,
    STOPPED_LISTENER,
    STOPPED_RESEND,
    STOPPED_SIZE,
    STOPPED_BUFFERS,
    STOPPED_CODING,
    STOPPED_LOOKUPS,
} Stop;

typedef struct {
    Transfer transfer; /* First, so that a pointer to it is a pointer to this. */

    /* Set by the caller, and lasting until attempt_end. */
    const Target *target;
    const Buf *networks; /* Where a name may lead besides public addresses. NULL: anywhere. */
    HttpVerb verb;
    const Buf *header_lines;
    const Secrets *secrets;   /* Or NULL. */
    const char *content_type; /* NULL if there is no body. */
    Str request_body;
    int64_t timeout_ms;
    size_t max_bytes;

    struct curl_slist *headers;
    int lookup_slot;
    bool sent;
    size_t header_count, codings;
    bool in_codings;       /* The last header names codings. */
    bool has_whole_head;   /* The final response's headers have ended. */
    Buf raw_headers, body; /* Of the response. */
    long status;
    Stop stopped;
} Attempt;

static inline bool http_verb_is_safe(HttpVerb verb)
{
    return verb <= HTTP_OPTIONS;
}

/* `attempt->transfer.done` is called later, unless this fails. Either way attempt_end must follow. */
MUST_USE bool attempt_begin(Attempt *attempt, Error *err);
void attempt_end(Attempt *attempt);

/* For `done` to call first. Gives `result`, unless libcurl has taken a broken response for a whole one. */
CURLcode attempt_settle(Attempt *attempt, CURLcode result);
