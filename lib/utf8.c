/* Walking strings by code point. The bytes may be a tenant's. */
#include "lib/utf8.h"

#include <unistr.h>

uint32_t utf8_take(Str *rest)
{
    const uint8_t *bytes = (const uint8_t *)rest->ptr;
    Str first = utf8_prefix(*rest, 1);
    ucs4_t point = bytes[0];
    if (first.len == 3 && bytes[0] == 0xED)
        point = 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    else if (point >= 0x80)
        u8_mbtouc(&point, bytes, first.len);
    *rest = (Str){rest->ptr + first.len, rest->len - first.len};
    return point;
}

void utf8_add(Buf *out, uint32_t point)
{
    const uint8_t surrogate[] = {0xED, 0x80 | ((point >> 6) & 0x3F), 0x80 | (point & 0x3F)};
    uint8_t bytes[4];
    int len = u8_uctomb(bytes, point, sizeof bytes); /* Which refuses surrogates. */
    buf_add_bytes(out, len > 0 ? bytes : surrogate, len > 0 ? (size_t)len : sizeof surrogate);
}

/* Eight bytes at a time: a continuation byte has its top bit set, and the next one clear. */
size_t utf8_length(Str text)
{
    const uint64_t ones = 0x0101010101010101;
    size_t count = text.len;
    size_t at = 0;
    for (uint64_t word = 0; text.len - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.ptr + at, sizeof word);
        count -= ((word >> 7 & ~word >> 6 & ones) * ones) >> 56;
    }
    for (; at < text.len; at++)
        count -= utf8_continues(text.ptr[at]);
    return count;
}

Str utf8_prefix(Str text, size_t count)
{
    size_t end = 0;
    for (; count && end < text.len; count--)
        for (end++; end < text.len && utf8_continues(text.ptr[end]);)
            end++;
    return (Str){text.ptr, end};
}

size_t utf8_boundary(Str text, size_t at)
{
    if (at >= text.len)
        return text.len;
    for (size_t back = 0; back < 3 && at > 0 && utf8_continues(text.ptr[at]); back++)
        at--;
    return at;
}
