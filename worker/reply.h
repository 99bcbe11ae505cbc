/* A request in hand, and the ways to answer it. Each of these sends the reply and ends the worker. */
#pragma once

#include "worker/ainl/run/run.h"

typedef struct {
    Host *host;
    Value fields; /* The body. Null until it has been read. */
    Program program;
    Run run;
    bool is_running; /* `run` has been set up. */
} Request;

/* The body is not a JSON object: 400 or 422. */
noreturn void reply_unreadable(Request *request, Outcome outcome, const Error *err);

/* A failure outside the workflow's own steps. */
noreturn void reply_error(Request *request, const char *code, const char *message);

/* For /validate and /compile, and for a /run that does not compile. `graph` may be empty. */
noreturn void reply_diagnostics(Request *request, Str graph);

/* Returns if the program does nothing that the grant forbids. */
void reply_if_forbidden(Request *request);

noreturn void reply_result(Request *request);
noreturn void reply_failure(Request *request);
