/* Parsing URLs. Runs in the broker, on a tenant's text and on remote hosts' redirects. */
#include "broker/egress/target.h"

enum { URL_MAX_BYTES = 64 * 1024 };

static void free_part(char **part)
{
    curl_free(*part);
}

static CURLUcode read_origin(CURLU *url, Origin *origin)
{
    CLEANUP(free_part) char *scheme = NULL;
    CLEANUP(free_part) char *host = NULL;
    CLEANUP(free_part) char *port = NULL;
    CLEANUP(free_part) char *zone = NULL;
    if (curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) ||
        (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return CURLUE_UNSUPPORTED_SCHEME;
    if (curl_url_get(url, CURLUPART_HOST, &host, 0) || !host_name_parse(str_from(host), &origin->host) ||
        curl_url_get(url, CURLUPART_ZONEID, &zone, 0) != CURLUE_NO_ZONEID)
        return CURLUE_BAD_HOSTNAME;
    int64_t number = 0;
    if (curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) ||
        !str_to_int(str_from(port), &number) || number == 0)
        return CURLUE_BAD_PORT_NUMBER;
    origin->secure = strcmp(scheme, "https") == 0;
    origin->port = (int)number;
    /* What is dialled is the very name that is checked. */
    return origin->host.is_address ? CURLUE_OK : curl_url_set(url, CURLUPART_HOST, origin->host.text, 0);
}

/* libcurl escapes a path, but sends a query as it is. Gives a C string; or nothing, for a URL that cannot be
 * one. */
static Buf with_query_escaped(Str url)
{
    Buf text = {0};
    if (url.len == 0 || url.len > URL_MAX_BYTES || memchr(url.ptr, '\0', url.len))
        return text;
    bool in_query = false;
    for (size_t i = 0; i < url.len; i++) {
        unsigned char byte = (unsigned char)url.ptr[i];
        in_query |= byte == '?';
        if (in_query && (byte == ' ' || byte >= 0x80))
            buf_printf(&text, "%%%02X", byte);
        else
            buf_add_char(&text, (char)byte);
    }
    buf_add_char(&text, '\0');
    return text;
}

bool target_parse(Str url, Target *target, Error *err)
{
    AUTO_BUF Buf text = with_query_escaped(url);
    *target = (Target){.url = must(curl_url())};
    CURLUcode result = CURLUE_MALFORMED_INPUT;
    if (text.len && !text.failed)
        result = curl_url_set(target->url, CURLUPART_URL, text.ptr, CURLU_DISALLOW_USER);
    if (result == CURLUE_OK)
        result = read_origin(target->url, &target->origin);
    if (result == CURLUE_OK)
        return true;
    target_free(target);
    return error_set(err, ERR_ADAPTER,
                     "http url refused: %s (it must be http:// or https://, with an ASCII host, no user "
                     "name, and no space before its query)",
                     curl_url_strerror(result));
}

void target_free(Target *target)
{
    curl_url_cleanup(target->url);
    target->url = NULL;
}

bool origin_equal(const Origin *a, const Origin *b)
{
    return a->secure == b->secure && a->port == b->port && strcmp(a->host.text, b->host.text) == 0;
}
