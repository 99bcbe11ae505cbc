/* Small file helpers for the supervisor and the `ainl` command. */
#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

bool file_read(const char *path, size_t max_bytes, Buf *contents, Error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd >= 0 && buf_read_fd(contents, fd, max_bytes))
        return true;
    if (errno == EFBIG)
        return error_set(err, ERR_CONFIG, "%s is larger than the limit of %zu bytes", path, max_bytes);
    return error_from_errno(err, "read %s", path);
}

/* Else a power cut could take a new folder, and all that was synced inside it. */
static bool sync_parent(const char *folder)
{
    AUTO_FREE char *path = text_format("%s/..", folder);
    AUTO_CLOSE int parent = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return parent < 0 ? errno == EACCES : fsync(parent) == 0 || errno == EINVAL;
}

bool folder_make(const char *path, Error *err)
{
    AUTO_FREE char *prefix = text_format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0700) == 0 ? !sync_parent(prefix) : errno != EEXIST)
            return error_from_errno(err, "make the folder %s", prefix);
        *slash = '/';
    }
    return true;
}

char *user_state_path(const char *name)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/')
        return text_format("%s/%s", state, name);
    return home && home[0] ? text_format("%s/.local/state/%s", home, name) : NULL;
}

char *text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int len = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(len < 0 ? NULL : text);
}
