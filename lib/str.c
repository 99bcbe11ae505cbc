/* Counted strings. Runs everywhere; every Str may be a tenant's. */
#include "lib/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t hash_seed;

static int ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Tables of names are searched with this, and most rows differ in their first byte. */
bool str_is_nocase(Str s, const char *text)
{
    for (size_t i = 0; i < s.len; i++)
        if (!text[i] || ascii_lower(s.ptr[i]) != ascii_lower(text[i]))
            return false;
    return !text[s.len];
}

int str_compare(Str a, Str b)
{
    size_t shared = min_size(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

Str str_trim(Str s)
{
    while (s.len && is_space(s.ptr[0]))
        s = str_skip(s, 1);
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    return s;
}

Str str_cut(Str *rest, char separator)
{
    const char *found = rest->len ? memchr(rest->ptr, separator, rest->len) : NULL;
    size_t len = found ? (size_t)(found - rest->ptr) : rest->len;
    Str head = str_slice(*rest, 0, len);
    *rest = str_skip(*rest, len + 1);
    return head;
}

bool str_to_int(Str s, int64_t *number)
{
    bool negative = s.len && s.ptr[0] == '-';
    if (s.len == (size_t)negative)
        return false;
    int64_t total = 0;
    for (size_t i = negative; i < s.len; i++) {
        int digit = s.ptr[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *number = total;
    return true;
}

bool str_to_c(Str s, char *out, size_t size)
{
    if (s.len >= size || (s.len && memchr(s.ptr, '\0', s.len)))
        return false;
    if (s.len)
        memcpy(out, s.ptr, s.len);
    out[s.len] = '\0';
    return true;
}

uint64_t str_hash(Str s)
{
    return XXH3_64bits_withSeed(s.ptr, s.len, hash_seed);
}

void str_hash_seed(uint64_t seed)
{
    hash_seed = seed;
}
