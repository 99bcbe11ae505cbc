/* One request on the wire: one URL, sent at most once unless it is safe to repeat. */
#pragma once

#include "broker/egress/egress.h"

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
    Buf raw_headers, body; /* Of the response. */

    /* Why we stopped it ourselves, if we did. */
    enum {
        NOT_STOPPED,
        STOPPED_ADDRESS,
        STOPPED_LISTENER,
        STOPPED_RESEND,
        STOPPED_SIZE,
        STOPPED_CODING,
        STOPPED_LOOKUPS
    } stopped;
} Attempt;

static inline bool http_verb_is_safe(HttpVerb verb)
{
    return verb <= HTTP_OPTIONS;
}

/* `attempt->transfer.done` is called later, unless this fails. Either way attempt_end must follow. */
MUST_USE bool attempt_begin(Attempt *attempt, Error *err);
void attempt_end(Attempt *attempt);

/* For a lookup that is known to have ended. One that is abandoned keeps its slot, as its thread lives on. */
void attempt_release_lookup(Attempt *attempt);
