/*
 * Opening the files that an agent names. The kernel keeps each lookup beneath the root, so there is no gap
 * between a check and a use. The endings keep the user's other files there, such as `.env`, out of reach as
 * well.
 */
#include "cli/root.h"

#include "cli/input.h"
#include "cli/output/file.h"
#include "lib/files.h"
#include "lib/words.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { RACE_RETRIES_MAX = 10 }; /* The kernel says EAGAIN if anything is renamed while it follows a `..`. */

bool root_open(Root *root, const char *path, Error *err)
{
    *root = (Root){open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), realpath(path, NULL), must(strdup(path))};
    return (root->fd >= 0 && root->real_path) || error_from_errno(err, "use %s as the root", path);
}

void root_close(Root *root)
{
    close_fd(&root->fd);
    free(root->real_path);
    free(root->named_path);
}

static const char *path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder) - str_ends(str_from(folder), "/");
    bool is_below = folder[0] == '/' && strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_below ? path + length + strspn(path + length, "/") : NULL;
}

const char *root_relative(const Root *root, const char *path)
{
    const char *below = path_below(root->real_path, path);
    below = below ? below : path_below(root->named_path, path);
    return below ? below : path;
}

int root_open_path(const Root *root, const char *path, int open_flags)
{
    struct open_how how = {.flags = (unsigned)open_flags | O_CLOEXEC,
                           .mode = open_flags & O_CREAT ? 0600 : 0,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    for (int retries = 0;; retries++) {
        long fd = syscall(SYS_openat2, root->fd, root_relative(root, path), &how, sizeof how);
        if (fd >= 0 || errno != EAGAIN || retries == RACE_RETRIES_MAX)
            return (int)fd;
    }
}

static bool check_ending(const char *name, const char *path, const char *endings, Error *err)
{
    const char *ending = strrchr(name, '.');
    return (ending && text_among(str_from(ending), endings)) ||
           error_set(err, ERR_WRONG_KIND,
                     "%s is refused: with links followed, its name must end in one of: %s", path, endings);
}

static bool check_opened(int fd, const char *path, const char *endings, Error *err)
{
    AUTO_FREE char *handle = text_format("/proc/self/fd/%d", fd);
    AUTO_FREE char *real_path = realpath(handle, NULL);
    struct stat file;
    if (!real_path || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
        return error_set(err, ERR_INPUT_NOT_A_FILE, "%s is not a regular file", path);
    return check_ending(real_path, path, endings, err);
}

static int open_checked(const Root *root, const char *path, int open_flags, const char *endings, Error *err)
{
    AUTO_CLOSE int fd = root_open_path(root, path, open_flags | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == EXDEV)
        error_set(err, ERR_OUTSIDE_ROOT, "%s leads outside the root, %s, or through an absolute link", path,
                  root->real_path);
    else if (fd < 0)
        (open_flags & O_CREAT ? file_fail : input_fail)(path, err);
    return fd >= 0 && check_opened(fd, path, endings, err) ? take_fd(&fd) : -1;
}

int root_open_to_read(const Root *root, const char *path, const char *endings, Error *err)
{
    return open_checked(root, path, O_RDONLY, endings, err);
}

/* The name is judged first, and may be no link, so that a refusal leaves no new file. */
int root_open_to_write(const Root *root, const char *path, const char *endings, Error *err)
{
    return check_ending(path, path, endings, err)
               ? open_checked(root, path, O_WRONLY | O_CREAT | O_NOFOLLOW, endings, err)
               : -1;
}
