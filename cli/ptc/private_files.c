/* Writing source and transcripts, which are their owner's alone. */
#include "cli/ptc/private_files.h"

#include "cli/output/file.h"
#include "cli/output/print.h"

#include <fcntl.h>

bool private_file_write(int folder, const char *name, Str contents, Error *err)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(err, "create %s", name);
    bool written = file_write_all(fd, contents);
    if (close(fd) == 0 && written)
        return true;
    error_from_errno(err, "write %s", name);
    unlinkat(folder, name, 0);
    return false;
}

bool private_file_write_json(int folder, const char *name, Value contents, Error *err)
{
    AUTO_FREE char *text = print_json_lines(&contents, 1, PRINT_INDENTED);
    return private_file_write(folder, name, str_from(text), err);
}
