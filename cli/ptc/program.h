/* Sending PTC-Lisp to be evaluated, and telling a person what came of it. */
#pragma once

#include "cli/fields.h"
#include "cli/service/service.h"

#include <stdio.h>

#define PTC_FLAGS (FLAGS_PTC | FLAGS_GRANT | FLAGS_LOCAL | FLAGS_SERVER)

/* A request with all that the flags say, and no program yet. */
MUST_USE bool program_request(const Invocation *invocation, Value *body, Error *err);

static inline bool program_succeeded(Value reply)
{
    return map_find(reply, STR("result")) && (!map_find(reply, STR("ok")) || field_is_true(reply, "ok"));
}

/* What it printed, a line each. */
void program_show_prints(Value reply, FILE *out);

/* Why it failed, on stderr, with the line of `source` and a caret. */
void program_show_failure(Value reply, const char *name, Str source);
