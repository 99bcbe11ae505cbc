/*
 * Every message that our processes exchange. A message is a type, a length, a fixed head (one of the structs
 * below, or none) and a body. The socket says who is speaking; no field does.
 */
#pragma once

#include "lib/base.h"

#define REQUEST_MAX_BYTES (32 * MIB) /* An HTTP request's body. */
#define PAYLOAD_MAX_BYTES (64 * MIB) /* A run's reply, an adapter call, or its result. */

typedef enum { REQUEST_RUN, REQUEST_VALIDATE, REQUEST_COMPILE, REQUEST_CAPABILITIES } RequestKind;

/* How a request ended. The gateway picks the HTTP status and the log event from this. */
typedef enum {
    OUTCOME_OK,         /* 200 */
    OUTCOME_FAILED,     /* 200, with ok:false */
    OUTCOME_REFUSED,    /* 403: policy */
    OUTCOME_UNREADABLE, /* 400: not UTF-8, or nested too deeply */
    OUTCOME_INVALID,    /* 422: empty, not JSON, or not an object */
    OUTCOME_COUNT,
} Outcome;
