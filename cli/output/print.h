/* Values in the forms that AINL's command line prints. Each ends with a newline, and is safe on a terminal.
 */
#pragma once

#include "lib/value.h"

#include <stdio.h>

typedef enum { PRINT_ONE_LINE, PRINT_INDENTED } PrintLayout;

void print_json(FILE *out, Value value, PrintLayout layout);

/* The same as text, for one write. The caller frees it. */
char *print_json_lines(const Value *values, size_t count, PrintLayout layout);

/* As Python would: `{'ok': True, 'result': None}`. */
void print_literal(FILE *out, Value value);

/* The same, with no newline. */
void print_bare_literal(FILE *out, Value value);
