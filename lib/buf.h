/*
 * A growing run of bytes, also used as an array of structs. `(Buf){.budget = b}` is an empty one.
 * If it cannot grow, `failed` is set and stays set, so a writer checks once, at the end.
 */
#pragma once

#include "lib/budget.h"
#include "lib/str.h"

typedef struct {
    char *ptr;
    size_t len;
    size_t capacity;
    Budget *budget; /* NULL: unlimited. */
    bool failed;
} Buf;

void buf_free(Buf *buf);
#define AUTO_BUF CLEANUP(buf_free)

MUST_USE bool buf_grow(Buf *buf, size_t extra);

/* Makes room for `extra` more bytes at ptr + len. */
MUST_USE static inline bool buf_reserve(Buf *buf, size_t extra)
{
    return extra <= buf->capacity - buf->len || buf_grow(buf, extra);
}

static inline void buf_add_bytes(Buf *buf, const void *bytes, size_t len)
{
    if (len && buf_reserve(buf, len)) {
        memcpy(buf->ptr + buf->len, bytes, len);
        buf->len += len;
    }
}

static inline void buf_add(Buf *buf, Str s)
{
    buf_add_bytes(buf, s.ptr, s.len);
}

static inline void buf_add_c(Buf *buf, const char *text)
{
    buf_add(buf, str_from(text));
}

static inline void buf_add_char(Buf *buf, char c)
{
    buf_add_bytes(buf, &c, 1);
}

static inline Str buf_str(const Buf *buf)
{
    return buf->len ? (Str){buf->ptr, buf->len} : STR("");
}

PRINTF_LIKE(2, 3) void buf_printf(Buf *buf, const char *format, ...);

/* Appends what is left to read of `fd`. False with errno set; EFBIG if that is more than `max_bytes`. */
MUST_USE bool buf_read_fd(Buf *buf, int fd, size_t max_bytes);
