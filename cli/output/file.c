/* Output files. They hold workflow data, and a slip on the command line must not cost the input. */
#include "cli/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

bool file_fail(const char *name, Error *err)
{
    return error_set(err, ERR_UNWRITABLE, "cannot write %s: %s", name, strerror(errno));
}

int file_open(const char *path)
{
    return strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                                  : open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
}

/* Standard output is left as the shell opened it. */
static bool empty_file(int fd, const char *name, int source_fd, Error *err)
{
    struct stat file;
    struct stat source;
    if (fd < 0 || fstat(fd, &file) < 0)
        return file_fail(name, err);
    if (!S_ISREG(file.st_mode))
        return true;
    if (fstat(source_fd, &source) == 0 && source.st_dev == file.st_dev && source.st_ino == file.st_ino)
        return error_set(err, ERR_UNWRITABLE, "cannot write %s: it is the file that is being read", name);
    return strcmp(name, "-") == 0 || ftruncate(fd, 0) == 0 || file_fail(name, err);
}

FILE *file_begin(int fd, const char *name, int source_fd, Error *err)
{
    return empty_file(fd, name, source_fd, err) ? must(fdopen(dup(fd), "w")) : NULL;
}

bool file_end(FILE *file, const char *name, Error *err)
{
    bool had_failed = ferror(file);
    return (fclose(file) == 0 && !had_failed) || file_fail(name, err);
}

bool file_write_all(int fd, Str bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        if (written < 0)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        bytes = str_skip(bytes, (size_t)max_i64(written, 0));
    }
    return true;
}
