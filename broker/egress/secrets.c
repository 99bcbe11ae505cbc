/*
 * Adding secrets to requests and finding them in replies. Runs in the broker, the only process that uses
 * them. The search stops a host that echoes a request. It cannot stop one that hashes, splits or encrypts the
 * secret.
 */
#include "broker/egress/secrets.h"

#include "broker/egress/headers.h"
#include "lib/files.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/base64.h>

/* Erases the differences between spellings: case, base64's two alphabets, a form's `+`, and UTF-16's NULs. */
static void add_folded(Buf *out, unsigned char c)
{
    if (c)
        buf_add_char(out, (char)(c == '-' || c == ' ' ? '+' : c == '_' ? '/' : tolower(c)));
}

static void add_spelling(Buf *spellings, Str text)
{
    for (size_t i = 0; i < text.len; i++)
        add_folded(spellings, (unsigned char)text.ptr[i]);
    buf_add_char(spellings, '\0');
}

static bool read_hex_byte(Str digits, unsigned char *byte)
{
    char text[3];
    if (digits.len < 2 || !isxdigit((unsigned char)digits.ptr[0]) ||
        !isxdigit((unsigned char)digits.ptr[1]) || !str_to_c(str_slice(digits, 0, 2), text, sizeof text))
        return false;
    *byte = (unsigned char)strtoul(text, NULL, 16);
    return true;
}

/* Reads one character, undoing a %41, \u0041 or \/. Returns how many bytes it took. */
static size_t read_unescaped(Str text, unsigned char *c)
{
    *c = (unsigned char)text.ptr[0];
    if (*c == '%' && read_hex_byte(str_skip(text, 1), c))
        return 3;
    if (*c != '\\' || text.len < 2)
        return 1;
    if (str_starts(text, "\\u00") && read_hex_byte(str_skip(text, 4), c))
        return 6;
    *c = (unsigned char)text.ptr[1];
    return 2;
}

/* Reading a reply undoes a %41 that is the secret's own, along with the escapes around it. */
static void add_decoded_spelling(Buf *spellings, Str value)
{
    for (size_t at = 0; at < value.len;) {
        unsigned char c = (unsigned char)value.ptr[at];
        at += c == '%' ? read_unescaped(str_skip(value, at), &c) : 1;
        add_folded(spellings, c);
    }
    buf_add_char(spellings, '\0');
}

/* In a longer text the secret may start anywhere in a group of three bytes. Edge digits mix in its
 * neighbours. */
static void add_base64_spellings(Buf *spellings, Str value)
{
    AUTO_FREE uint8_t *shifted = must(calloc(value.len + 2, 1));
    AUTO_FREE char *encoded = must(malloc(BASE64_ENCODE_RAW_LENGTH(value.len + 2)));
    memcpy(shifted + 2, value.ptr, value.len);
    for (size_t shift = 0; shift < 3; shift++) {
        base64_encode_raw(encoded, shift + value.len, shifted + 2 - shift);
        add_spelling(spellings,
                     str_slice((Str){encoded, (shift + value.len) * 8 / 6}, (shift * 8 + 5) / 6, SIZE_MAX));
    }
}

static Buf spellings_of(Str value)
{
    Buf spellings = {0};
    AUTO_FREE char *hex = must(malloc(BASE16_ENCODE_LENGTH(value.len)));
    base16_encode_update(hex, value.len, (const uint8_t *)value.ptr);
    add_spelling(&spellings, value);
    if (memchr(value.ptr, '%', value.len))
        add_decoded_spelling(&spellings, value);
    add_spelling(&spellings, (Str){hex, BASE16_ENCODE_LENGTH(value.len)});
    add_base64_spellings(&spellings, value);
    if (spellings.failed)
        fatal("out of memory");
    return spellings;
}

static bool is_private_line(const Origin *origin)
{
    Address address;
    return origin->secure || strcmp(origin->host.text, "localhost") == 0 ||
           (address_parse(str_from(origin->host.text), &address) && address_is_loopback(address));
}

static Secret secret_new(const char *name, json_object *described)
{
    Str header = document_str(json_object_object_get(described, "header"));
    Str prefix = document_str(json_object_object_get(described, "prefix"));
    Str value = document_str(json_object_object_get(described, "value"));
    CLEANUP(target_free) Target target = {0};
    Error err;
    if (!target_parse(document_str(json_object_object_get(described, "origin")), &target, &err))
        fatal("secret %s: %s", name, err.message);
    if (!is_private_line(&target.origin))
        fatal("secret %s: its origin must be https, or on loopback", name);
    if (!header_name_is_allowed(header) || !header_value_is_allowed(prefix))
        fatal("secret %s: its header or prefix cannot be sent", name);
    return (Secret){target.origin, header.ptr, text_format("%s: %s%s", header.ptr, prefix.ptr, value.ptr),
                    spellings_of(value)};
}

static bool has_header(const Secrets *secrets, const Secret *secret)
{
    for (size_t i = 0; i < secrets->count; i++)
        if (origin_equal(&secrets->all[i].origin, &secret->origin) &&
            strcasecmp(secrets->all[i].header, secret->header) == 0)
            return true;
    return false;
}

void secrets_load(Secrets *secrets, json_object *described)
{
    if (!described)
        return;
    json_object_object_foreach (described, name, member) {
        Secret secret = secret_new(name, member);
        if (has_header(secrets, &secret))
            fatal("secret %s: another secret has the same origin and header", name);
        secrets->all = must(reallocarray(secrets->all, secrets->count + 1, sizeof secret));
        secrets->all[secrets->count++] = secret;
    }
}

void secrets_free(Secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        free(secrets->all[i].line);
        buf_free(&secrets->all[i].spellings);
    }
    free(secrets->all);
}

bool secrets_add(const Secrets *secrets, const Origin *origin, const Buf *lines, struct curl_slist **list,
                 Error *err)
{
    for (const Secret *secret = secrets->all; secret && secret < secrets->all + secrets->count; secret++) {
        if (!origin_equal(&secret->origin, origin))
            continue;
        /* With a range, an echo could be fetched in pieces too short to recognise. */
        if (headers_have(lines, secret->header) || headers_have(lines, "Range") ||
            headers_have(lines, "If-Range"))
            return error_set(err, ERR_ADAPTER,
                             "http header refused: the operator sets %s for %s, and Range cannot go with it",
                             secret->header, origin->host.text);
        headers_append(list, secret->line);
    }
    return true;
}

static bool holds_spelling(const Buf *folded, const Secret *secret)
{
    for (Str rest = buf_str(&secret->spellings); rest.len && folded->len;) {
        Str spelling = str_cut(&rest, '\0');
        if (memmem(folded->ptr, folded->len, spelling.ptr, spelling.len))
            return true;
    }
    return folded->failed;
}

bool secrets_found_in(const Secrets *secrets, const Origin *origin, Str text)
{
    AUTO_BUF Buf plain = {0};
    AUTO_BUF Buf unescaped = {0};
    bool is_folded = false;
    for (const Secret *secret = secrets->all; secret && secret < secrets->all + secrets->count; secret++) {
        if (!origin_equal(&secret->origin, origin))
            continue;
        if (!is_folded) {
            is_folded = true;
            add_spelling(&plain, text);
            for (size_t at = 0; at < text.len;) {
                unsigned char c = 0;
                at += read_unescaped(str_skip(text, at), &c);
                add_folded(&unescaped, c);
            }
        }
        if (holds_spelling(&plain, secret) || holds_spelling(&unescaped, secret))
            return true;
    }
    return false;
}
