/* The way out for text from a workflow or a service. What a terminal would obey, or hide, is escaped. */
#pragma once

#include "lib/str.h"

#include <stdio.h>

/* Writes the code point as itself, or as `\x1b`, `\u202e` and so on. Returns the columns that this takes. */
size_t terminal_put(FILE *out, uint32_t point);

/* Writes text that stays on its line. Returns the columns that this takes. */
size_t terminal_write(FILE *out, Str text);

/* Writes text with its line breaks, and ends the last line. */
void terminal_write_lines(FILE *out, Str text);

/* The one exception: a stored file goes to stdout byte for byte, unless that is a terminal. */
void terminal_write_file(Str text);

/* Prints "ainl: message" on stderr. */
PRINTF_LIKE(1, 2) void terminal_say(const char *format, ...);
