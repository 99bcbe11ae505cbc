/* A failure: a stable code, and a sentence that someone can act on. */
#pragma once

#include "lib/base.h"

#include <stdnoreturn.h>

/* Codes shared by more than one program. docs/http-api.md explains each to clients. */
#define ERR_BAD_JSON "BAD_JSON"             /* The text is not JSON. */
#define ERR_BAD_REQUEST "BAD_REQUEST"       /* JSON, but a field is wrong. */
#define ERR_TOO_DEEP "TOO_DEEP"             /* Nested beyond JSON_DEPTH_MAX. */
#define ERR_CONFIG "CONFIG_ERROR"           /* The operator's mistake. */
#define ERR_INTERNAL "INTERNAL_ERROR"       /* Our own fault, or the machine's. */
#define ERR_OP "RUNTIME_OP_ERROR"           /* A workflow's step failed. */
#define ERR_ADAPTER "RUNTIME_ADAPTER_ERROR" /* An adapter failed, or the broker refused the call. */
#define ERR_MAX_CALLS "RUNTIME_MAX_ADAPTER_CALLS"
#define ERR_MAX_MEMORY "RUNTIME_MAX_MEMORY"
#define ERR_MAX_TIME "RUNTIME_MAX_TIME"

typedef struct {
    const char *code; /* Static text. */
    char message[512];
} Error;

/* These fill `err`, whose old message may be an argument, and return false: `return error_set(…)`. */
PRINTF_LIKE(3, 4) bool error_set(Error *err, const char *code, const char *format, ...);
PRINTF_LIKE(2, 3) bool error_from_errno(Error *err, const char *format, ...); /* "cannot …: reason" */

/* Prints "PROGRAM: message" on stderr and exits with 1. For failures to start or to confine. */
PRINTF_LIKE(1, 2) noreturn void fatal(const char *format, ...);

/* Passes a pointer through, and is fatal on NULL. For small allocations whose size no tenant chooses. */
__attribute__((returns_nonnull)) void *must(void *pointer);
