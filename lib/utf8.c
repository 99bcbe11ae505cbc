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

size_t utf8_length(Str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !utf8_continues(text.ptr[i]);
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
