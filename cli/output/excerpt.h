/* A line of source with a caret under part of it. */
#pragma once

#include "lib/str.h"

#include <stdio.h>

typedef struct {
    size_t line; /* From 1. */
    Str source;
    size_t offset;     /* The code points of a long line that come before `source`. */
    size_t start, end; /* Code points of the line, from 0. If both are zero, the whole statement is meant. */
} Excerpt;

void excerpt_print(FILE *out, Excerpt excerpt);
