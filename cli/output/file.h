/* Writing the file that a command makes from another. The path `-` is standard output. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

#include <stdio.h>

#define ERR_UNWRITABLE "path_unwritable"

/* Sets `err` from errno, and returns false. */
bool file_fail(const char *name, Error *err);

/* Nothing in the file is lost yet. A new one is private to the user. -1, with errno, on failure. */
MUST_USE int file_open(const char *path);

/* Empties the file, unless it is the one open as `source_fd`. `fd` may be -1, and stays the caller's. */
MUST_USE FILE *file_begin(int fd, const char *name, int source_fd, Error *err);

/* Closes it, and fails if anything was not written. */
MUST_USE bool file_end(FILE *file, const char *name, Error *err);

/* In one write if the descriptor takes that much, waiting even if it is non-blocking. False with errno set.
 */
MUST_USE bool file_write_all(int fd, Str bytes);
