/* Growing byte buffers. Runs everywhere. */
#include "lib/buf.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void buf_free(Buf *buf)
{
    budget_free(buf->budget, buf->ptr, buf->capacity);
    *buf = (Buf){.budget = buf->budget};
}

bool buf_grow(Buf *buf, size_t extra)
{
    size_t needed = 0;
    if (__builtin_add_overflow(buf->len, extra, &needed))
        needed = SIZE_MAX;
    size_t capacity = max_size(max_size(needed, 128), buf->capacity + buf->capacity / 2);
    char *grown = buf->failed ? NULL : budget_resize(buf->budget, buf->ptr, buf->capacity, capacity);
    if (!grown) {
        buf->failed = true;
        return false;
    }
    buf->ptr = grown;
    buf->capacity = capacity;
    return true;
}

void buf_printf(Buf *buf, const char *format, ...)
{
    for (size_t needed = 64; buf_reserve(buf, needed);) {
        size_t room = buf->capacity - buf->len;
        va_list arguments;
        va_start(arguments, format);
        int len = vsnprintf(buf->ptr + buf->len, room, format, arguments);
        va_end(arguments);
        if (len < 0)
            break;
        if ((size_t)len < room) {
            buf->len += (size_t)len;
            return;
        }
        needed = (size_t)len + 1;
    }
    buf->failed = true;
}

bool buf_read_fd(Buf *buf, int fd, size_t max_bytes)
{
    for (size_t start = buf->len; buf->len - start <= max_bytes;) {
        if (!buf_reserve(buf, 16 * KIB)) {
            errno = ENOMEM;
            return false;
        }
        ssize_t got = read(fd, buf->ptr + buf->len, buf->capacity - buf->len);
        if (got <= 0)
            return got == 0;
        buf->len += (size_t)got;
    }
    errno = EFBIG;
    return false;
}
