/* Splitting trajectories and MCP's input, whose lines may have any length and any bytes. */
#include "cli/lines.h"

#include <errno.h>

#define READ_BYTES (64 * KIB)

LineStatus lines_take(Lines *lines, Str *line)
{
    Str all = buf_str(&lines->pending);
    Str fresh = str_skip(all, lines->searched);
    const char *newline = memchr(fresh.ptr, '\n', fresh.len);
    size_t end = newline ? (size_t)(newline - all.ptr) : all.len;
    *line = str_slice(all, lines->start, end);
    lines->searched = end;
    lines->is_overlong |= line->len > LINE_MAX_BYTES;
    if (!newline && !lines->has_ended)
        return LINE_NOT_YET;
    if (!newline && line->len == 0 && !lines->is_overlong)
        return LINE_END;
    lines->start = lines->searched = min_size(end + 1, all.len);
    lines->number++;
    LineStatus status = lines->is_overlong ? LINE_TOO_LONG : LINE_TAKEN;
    lines->is_overlong = false;
    return status;
}

bool lines_read(Lines *lines)
{
    Buf *pending = &lines->pending;
    size_t dropped = lines->is_overlong ? pending->len : lines->start;
    if (dropped)
        memmove(pending->ptr, pending->ptr + dropped, pending->len - dropped);
    pending->len -= dropped;
    lines->searched -= dropped;
    lines->start = 0;
    if (!buf_reserve(pending, READ_BYTES)) {
        errno = ENOMEM;
        return false;
    }
    ssize_t count = TEMP_FAILURE_RETRY(read(lines->fd, pending->ptr + pending->len, READ_BYTES));
    pending->len += (size_t)max_i64(count, 0);
    lines->has_ended = count == 0;
    return count >= 0;
}

void lines_free(Lines *lines)
{
    buf_free(&lines->pending);
}
