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

bool target_parse(Str url, Target *target, Error *err)
{
    AUTO_FREE char *text = must(malloc(min_size(url.len, URL_MAX_BYTES) + 1));
    *target = (Target){.url = must(curl_url())};
    CURLUcode result = CURLUE_MALFORMED_INPUT;
    if (url.len && str_to_c(url, text, min_size(url.len, URL_MAX_BYTES) + 1))
        result = curl_url_set(target->url, CURLUPART_URL, text, CURLU_DISALLOW_USER);
    if (result == CURLUE_OK)
        result = read_origin(target->url, &target->origin);
    if (result == CURLUE_OK)
        return true;
    target_free(target);
    return error_set(err, ERR_ADAPTER,
                     "http url refused: %s (it must be http:// or https://, with an ASCII host, no user "
                     "name, and no spaces)",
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
