/* A folder that paths from an agent may not leave. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

#define ERR_OUTSIDE_ROOT "path_outside_root"
#define ERR_WRONG_KIND "path_wrong_kind"

typedef struct {
    int fd;
    char *real_path;
    char *named_path; /* As the user gave it, links and all. */
} Root;

/* Close it even if this fails. */
MUST_USE bool root_open(Root *root, const char *path, Error *err);
void root_close(Root *root);

/* The path from the root, if `path` is absolute and starts with the root's; otherwise `path`. */
const char *root_relative(const Root *root, const char *path);

/* As open(2), but it fails with EXDEV if a `..` or a link leads outside, or the link is an absolute one. */
MUST_USE int root_open_path(const Root *root, const char *path, int open_flags);

/*
 * A regular file whose real name ends in one of `endings`, which have spaces between them. -1 on failure. One
 * to write is made if need be, and is not emptied.
 */
MUST_USE int root_open_to_read(const Root *root, const char *path, const char *endings, Error *err);
MUST_USE int root_open_to_write(const Root *root, const char *path, const char *endings, Error *err);
