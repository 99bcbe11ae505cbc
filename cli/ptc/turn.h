/* Cutting a stream of PTC-Lisp into turns. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"

#include <stdio.h>

/*
 * Reads up to the end of a line on which no bracket or string is open, skipping lines with no code. At the
 * end of the input, `text` is what is left, finished or not, and may be empty. Prompts go to stderr.
 */
MUST_USE bool turn_read(FILE *in, bool prompts, Buf *text, Error *err);
