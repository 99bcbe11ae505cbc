/* Reading workflows, frames and recordings, which may be a stranger's and of any size or encoding. */
#include "cli/input.h"

#include "lib/json.h"
#include "messages/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistr.h>

bool input_fail(const char *name, Error *err)
{
    if (errno == EFBIG)
        return error_set(err, ERR_INPUT_TOO_LARGE, "%s is larger than the limit of %zu MiB", name,
                         REQUEST_MAX_BYTES / MIB);
    const char *kind = errno == ENOENT   ? ERR_INPUT_NOT_FOUND
                       : errno == EISDIR ? ERR_INPUT_NOT_A_FILE
                                         : ERR_INPUT_UNREADABLE;
    return error_set(err, kind, "cannot read %s: %s", name, strerror(errno));
}

/* A NUL is refused too: it is valid UTF-8, but in a text file it means UTF-16. */
bool input_check_text(Str text, const char *name, Error *err)
{
    size_t line = 1;
    for (Str rest = text; rest.len; line++) {
        Str bytes = str_cut(&rest, '\n');
        if (u8_check((const uint8_t *)bytes.ptr, bytes.len) || memchr(bytes.ptr, '\0', bytes.len))
            return error_set(err, ERR_INPUT_NOT_UTF8,
                             "%s:%zu: this is not UTF-8 text; save the file as UTF-8, not UTF-16 or Latin-1",
                             name, line);
    }
    return true;
}

bool input_read_fd(Heap *heap, int fd, const char *name, Value *text, Error *err)
{
    AUTO_BUF Buf bytes = {.budget = heap->budget};
    if (fd < 0 || !buf_read_fd(&bytes, fd, REQUEST_MAX_BYTES))
        return input_fail(name, err);
    *text = value_string(heap, str_without_bom(buf_str(&bytes)));
    return input_check_text(value_str(*text), name, err);
}

int input_open(const char *path, Error *err)
{
    AUTO_CLOSE int fd =
        input_is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISDIR(file.st_mode)) {
        close_fd(&fd);
        errno = EISDIR;
    }
    if (fd < 0)
        input_fail(input_name(path), err);
    return take_fd(&fd);
}

bool input_read_text(Heap *heap, const char *path, Value *text, Error *err)
{
    AUTO_CLOSE int fd = input_open(path, err);
    return fd >= 0 && input_read_fd(heap, fd, input_name(path), text, err);
}

bool input_check_line_ends(Str source, const char *name, Error *err)
{
    Str text = str_trim(source);
    return memchr(text.ptr, '\n', text.len) || !memchr(text.ptr, '\r', text.len) ||
           error_set(err, ERR_INPUT_LINE_ENDS, "%s ends its lines with CR alone; save it with LF or CRLF",
                     name);
}

bool input_check_source(Str source, const char *name, Error *err)
{
    return str_trim(source).len ? input_check_line_ends(source, name, err)
                                : error_set(err, ERR_INPUT_EMPTY, "%s is empty", name);
}

bool input_parse_json(Heap *heap, Str text, const char *name, ValueType type, Value *value, Error *err)
{
    if (!json_read(heap, text, value, err))
        return error_set(err, ERR_INPUT_BAD_JSON, "%s is not JSON: %s", name, err->message);
    return value->type == type || error_set(err, ERR_INPUT_BAD_JSON, "%s must be a JSON %s", name,
                                            type == VALUE_MAP ? "object" : "list");
}

bool input_read_json(Heap *heap, const char *path, ValueType type, Value *value, Error *err)
{
    Value text = value_null();
    return input_read_text(heap, path, &text, err) &&
           input_parse_json(heap, value_str(text), input_name(path), type, value, err);
}

Value input_parse_built_in(Heap *heap, Str text)
{
    Value object = value_null();
    Error err;
    if (!input_parse_json(heap, text, "a built-in file", VALUE_MAP, &object, &err))
        fatal("%s", err.message);
    return object;
}
