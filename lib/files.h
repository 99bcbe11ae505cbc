/* Files and folders that the operator or the command line's user names. Never a tenant's paths. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"

/* Appends the file's bytes to `contents`. The error names the path; errno is left as the cause. */
MUST_USE bool file_read(const char *path, size_t max_bytes, Buf *contents, Error *err);

/* Makes a folder and its parents, each private to its owner. */
MUST_USE bool folder_make(const char *path, Error *err);

/* `name` under $XDG_STATE_HOME, else under ~/.local/state. The caller frees it. NULL if neither is set. */
char *user_state_path(const char *name);

/* The caller frees the result. */
PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
