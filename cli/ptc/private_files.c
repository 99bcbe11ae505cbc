/* Writing source and transcripts, which are their owner's alone. */
#include "cli/ptc/private_files.h"

#include "cli/output/print.h"

#include <fcntl.h>

bool private_file_write(int folder, const char *name, Str contents, Error *err)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(err, "create %s", name);
    FILE *file = must(fdopen(fd, "w"));
    bool written = fwrite(contents.ptr, 1, contents.len, file) == contents.len;
    if (fclose(file) == 0 && written)
        return true;
    error_from_errno(err, "write %s", name);
    unlinkat(folder, name, 0);
    return false;
}

bool private_file_write_json(int folder, const char *name, Value contents, Error *err)
{
    AUTO_FREE char *text = NULL;
    size_t len = 0;
    FILE *memory = must(open_memstream(&text, &len));
    print_json(memory, contents, PRINT_INDENTED);
    return fclose(memory) == 0 ? private_file_write(folder, name, (Str){text, len}, err)
                               : error_from_errno(err, "write %s", name);
}
