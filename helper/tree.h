/* Folders and files as the helper opens and counts them. Nothing here follows a link. */
#pragma once

#include "lib/base.h"

#include <dirent.h>
#include <sys/stat.h>

#define INCOMING ".ainl-incoming" /* A file being written. Tenants can neither name it nor see it. */

enum { DEPTH_MAX = 32, ENTRY_BYTES = 4096 };

/* These return -1 or NULL, with errno set, on failure. */
int tree_open_folder(int parent, const char *name);
DIR *tree_open_listing(int parent, const char *name);
void tree_close_listing(DIR **listing);

/* The next name that is a tenant's. At the end it is NULL with errno zero; on failure, with errno set. */
const struct dirent *tree_next(DIR *listing);

/* Whether it is a regular file with one name. If not, errno is ELOOP, EISDIR, ENXIO or EMLINK. */
bool tree_is_plain(const struct stat *entry);

/* What one entry costs against the quota, without what is in it. Zero if there is none. */
int64_t tree_cost(int folder, const char *name);

/* The cost of everything below a folder. Removes what killed writers have left, so it needs the lock. */
int64_t tree_measure(const char *name);
