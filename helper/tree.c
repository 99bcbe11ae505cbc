/* Opening and counting what lies below a folder. Runs in the helper. Anything may have been planted there. */
#include "helper/tree.h"

#include "lib/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

int tree_open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

DIR *tree_open_listing(int parent, const char *name)
{
    int fd = tree_open_folder(parent, name);
    return fd < 0 ? NULL : must(fdopendir(fd));
}

void tree_close_listing(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

const struct dirent *tree_next(DIR *listing)
{
    errno = 0;
    const struct dirent *entry = readdir(listing);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                     strcmp(entry->d_name, INCOMING) == 0))
        entry = readdir(listing);
    return entry;
}

bool tree_is_plain(const struct stat *entry)
{
    errno = S_ISLNK(entry->st_mode)   ? ELOOP
            : S_ISDIR(entry->st_mode) ? EISDIR
            : S_ISREG(entry->st_mode) ? EMLINK
                                      : ENXIO;
    return S_ISREG(entry->st_mode) && entry->st_nlink <= 1;
}

/* A folder's own size counts, since some file systems never shrink one that has been emptied. */
int64_t tree_cost(int folder, const char *name)
{
    struct stat entry;
    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    return S_ISDIR(entry.st_mode) ? max_i64(ENTRY_BYTES, entry.st_size) : ENTRY_BYTES + entry.st_size;
}

static int64_t measure(int parent, const char *name, int depth)
{
    CLEANUP(tree_close_listing) DIR *listing = depth <= DEPTH_MAX ? tree_open_listing(parent, name) : NULL;
    if (!listing)
        return 0;
    int folder = dirfd(listing);
    int64_t bytes = 0;
    unlinkat(folder, INCOMING, 0);
    for (const struct dirent *entry; (entry = tree_next(listing));)
        bytes += tree_cost(folder, entry->d_name) +
                 (entry->d_type == DT_REG ? 0 : measure(folder, entry->d_name, depth + 1));
    return bytes;
}

int64_t tree_measure(const char *name)
{
    return max_i64(tree_cost(AT_FDCWD, name) - ENTRY_BYTES, 0) + measure(AT_FDCWD, name, 0);
}
