/* A stream, a line at a time, in the memory of its longest line. */
#pragma once

#include "lib/buf.h"

#define LINE_MAX_BYTES (32 * MIB)

/* `(Lines){.fd = fd, .pending.budget = budget}` is a new one. The descriptor stays the caller's. */
typedef struct {
    int fd;
    Buf pending;
    size_t start, searched; /* In `pending`: the next line, and how far there is no newline. */
    size_t number;          /* Of the last line taken, from 1. */
    bool is_overlong;       /* The line in hand passed the limit, so its bytes are being dropped. */
    bool has_ended;
} Lines;

typedef enum { LINE_TAKEN, LINE_TOO_LONG, LINE_NOT_YET, LINE_END } LineStatus;

/* The next line of what has been read, without its newline. It lasts until the next lines_read. */
LineStatus lines_take(Lines *lines, Str *line);

/* Reads once, after LINE_NOT_YET. False with errno set. */
MUST_USE bool lines_read(Lines *lines);

void lines_free(Lines *lines);
