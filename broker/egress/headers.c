/* Checking headers. Runs in the broker. libcurl sends a header's bytes as they are given, line breaks
 * included. */
#include "broker/egress/headers.h"

#include "lib/json.h"

#include <ctype.h>

enum { HEADERS_MAX_BYTES = 32 * 1024, HEADERS_MAX = 100 };

/* These would change where a request ends or where it goes. */
static const char *const reserved[] = {
    "Host", "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Expect",
    "TE",   "Trailer"};

bool header_name_is_allowed(Str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) && (!name.ptr[i] || !strchr("!#$%&'*+-.^_`|~", name.ptr[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (str_is_nocase(name, reserved[i]))
            return false;
    return name.len && !str_is_nocase(str_slice(name, 0, strlen("Proxy-")), "Proxy-");
}

bool header_value_is_allowed(Str value)
{
    for (size_t i = 0; i < value.len; i++)
        if (iscntrl((unsigned char)value.ptr[i]) && value.ptr[i] != '\t')
            return false;
    return true;
}

static bool add_line(Buf *lines, Str name, Value value, Error *err)
{
    Str text = str_trim(value_str(value));
    if (!header_name_is_allowed(name))
        return error_set(err, ERR_ADAPTER, "http header refused: '%.*s' is reserved, or not a header's name",
                         STR_ARG(name));
    if (value.type == VALUE_LIST || value.type == VALUE_MAP || !header_value_is_allowed(value_str(value)))
        return error_set(err, ERR_ADAPTER,
                         "http header refused: the value of %.*s must be text without control characters",
                         STR_ARG(name));
    buf_add(lines, name);
    if (value.type == VALUE_STRING) {
        buf_add_c(lines, text.len ? ": " : ";"); /* libcurl's spelling of an empty value. */
        buf_add(lines, text);
    } else {
        buf_add_c(lines, ": ");
        if (!json_write(lines, value, JSON_COMPACT, err))
            return false;
    }
    buf_add_char(lines, '\0');
    return true;
}

bool headers_read(Value given, Buf *lines, Error *err)
{
    if (given.type != VALUE_MAP && given.type != VALUE_NULL)
        return error_set(err, ERR_ADAPTER, "http headers must be an object, not %s", value_type_name(given));
    for (size_t i = 0; i < map_len(given); i++) {
        Entry header = map_at(given, i);
        if (header.value.type != VALUE_NULL && !add_line(lines, value_str(header.key), header.value, err))
            return false;
        if (i >= HEADERS_MAX || lines->len > HEADERS_MAX_BYTES || lines->failed)
            return error_set(err, ERR_ADAPTER, "http headers are limited to %d, of %d bytes in all",
                             HEADERS_MAX, HEADERS_MAX_BYTES);
    }
    return true;
}

static bool is_named(Str line, const char *name)
{
    return str_is_nocase(str_slice(line, 0, strcspn(line.ptr, ":;")), name);
}

bool headers_have(const Buf *lines, const char *name)
{
    for (Str rest = buf_str(lines); rest.len;)
        if (is_named(str_cut(&rest, '\0'), name))
            return true;
    return false;
}

void headers_keep_harmless(Buf *lines)
{
    Str rest = buf_str(lines);
    for (lines->len = 0; rest.len;) {
        Str line = str_cut(&rest, '\0');
        if (is_named(line, "Accept") || is_named(line, "Content-Type")) {
            memmove(lines->ptr + lines->len, line.ptr, line.len + 1);
            lines->len += line.len + 1;
        }
    }
}

void headers_append(struct curl_slist **list, const char *line)
{
    *list = must(curl_slist_append(*list, line));
}

void headers_write_json(CURL *easy, Buf *out)
{
    buf_add_char(out, '{');
    const char *separator = "";
    for (struct curl_header *header = NULL; (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header));
         separator = ",") {
        buf_add_c(out, separator);
        size_t name_at = out->len;
        json_write_string(out, str_from(header->name));
        for (size_t i = name_at; i < out->len; i++)
            out->ptr[i] = (char)tolower((unsigned char)out->ptr[i]);
        buf_add_char(out, ':');
        json_write_string(out, str_trim(str_from(header->value)));
    }
    buf_add_char(out, '}');
}
