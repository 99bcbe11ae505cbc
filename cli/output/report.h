/* A service's reply, told to a person. */
#pragma once

#include "cli/output/excerpt.h"
#include "lib/value.h"

#include <stdio.h>

/* Any part may be empty. */
typedef struct {
    Str severity, code, message, help, file;
    Excerpt excerpt;
} Problem;

void report_problem(FILE *out, Problem problem);

/* Each of its diagnostics, with its line and a caret, on stderr. */
void report_diagnostics(Value reply);

/* Why it failed, on stderr; but an error of the run itself goes to `run_errors`. */
void report_failure(Value reply, FILE *run_errors);

/* What the context firewall removed, and which traces were cut short, on stderr. */
void report_omissions(Value reply);
