/* HTTP over libcurl. Distrusts the server: its answer is capped, and its redirects are not followed. */
#include "cli/service/client.h"

#include "cli/service/libcurl.h"
#include "lib/files.h"
#include "messages/protocol.h"
#include "policy/address.h"

#include <ctype.h>

enum { CONNECT_TIMEOUT_MS = 10000 };

static void release_url(CURLU **url)
{
    libcurl()->url_cleanup(*url);
}

static void release_text(char **text)
{
    libcurl()->free(*text);
}

static void release_transfer(CURL **transfer)
{
    libcurl()->easy_cleanup(*transfer);
}

static void release_headers(struct curl_slist **headers)
{
    libcurl()->slist_free_all(*headers);
}

static bool is_this_machine(Str host)
{
    Address address;
    return str_is_nocase(host, "localhost") ||
           (address_parse(host, &address) && address_is_loopback(address));
}

static bool open_url(Client *client, const char *address, Error *err)
{
    CLEANUP(release_url) CURLU *url = must(libcurl()->url());
    CLEANUP(release_text) char *scheme = NULL;
    CLEANUP(release_text) char *host = NULL;
    CURLUcode problem = libcurl()->url_set(url, CURLUPART_URL, address, CURLU_DISALLOW_USER);
    if (problem == CURLUE_USER_NOT_ALLOWED)
        return error_set(err, ERR_CONFIG, "the URL must hold no credentials; use AINL_TOKEN or --token-file");
    if (problem || libcurl()->url_get(url, CURLUPART_SCHEME, &scheme, 0) ||
        libcurl()->url_get(url, CURLUPART_HOST, &host, 0) ||
        (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) || strpbrk(address, "?#"))
        return error_set(err, ERR_CONFIG, "'%s' is not http://HOST:PORT, https://HOST or unix:PATH", address);
    client->base_url = must(strndup(address, strlen(address) - str_ends(str_from(address), "/")));
    client->on_this_machine = is_this_machine(str_from(host));
    client->encrypted = strcmp(scheme, "https") == 0;
    return true;
}

bool client_open(Client *client, const char *address, Error *err)
{
    *client = (Client){0};
    if (!str_starts(str_from(address), "unix:") || str_is(str_from(address), "unix:"))
        return open_url(client, address, err);
    client->socket_path = must(strdup(address + strlen("unix:")));
    return open_url(client, "http://localhost", err);
}

void client_close(Client *client)
{
    free(client->base_url);
    free(client->socket_path);
    free(client->token);
    *client = (Client){0};
}

bool client_set_token(Client *client, Str token, Error *err)
{
    bool fit = token.len > 0;
    for (size_t i = 0; i < token.len; i++)
        fit &= isgraph((unsigned char)token.ptr[i]) != 0;
    if (!fit)
        return error_set(err, ERR_CONFIG, "a token must be one word of printable ASCII");
    client->token = must(strndup(token.ptr, token.len));
    return true;
}

static struct curl_slist *headers_for(const Client *client, Request request)
{
    struct curl_slist *headers = must(libcurl()->slist_append(NULL, "Expect:"));
    const char *type =
        request.is_text ? "Content-Type: text/plain; charset=utf-8" : "Content-Type: application/json";
    headers = must(libcurl()->slist_append(headers, request.body.len ? type : "Content-Type:"));
    if (client->token) {
        AUTO_FREE char *authorization = text_format("Authorization: Bearer %s", client->token);
        headers = must(libcurl()->slist_append(headers, authorization));
    }
    for (const char *const *header = request.headers; header && *header; header++)
        headers = must(libcurl()->slist_append(headers, *header));
    return headers;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    Buf *body = context;
    if (size * count > PAYLOAD_MAX_BYTES - body->len)
        return 0;
    buf_add_bytes(body, bytes, size * count);
    return body->failed ? 0 : size * count;
}

/* There is no limit on the whole transfer: a run takes as long as the service lets it. */
static bool aim(CURL *transfer, const Client *client, Request request)
{
    AUTO_FREE char *url = text_format("%s%s", client->base_url, request.path);
    return !libcurl()->easy_setopt(transfer, CURLOPT_URL, url) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_PATH_AS_IS, 1L) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https") &&
           !libcurl()->easy_setopt(transfer, CURLOPT_UNIX_SOCKET_PATH, client->socket_path) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_PROXY, client->on_this_machine ? "" : NULL) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, (long)(request.silence_max_s > 0)) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, request.silence_max_s) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_TCP_KEEPALIVE, 1L) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_USERAGENT, "ainl/" PRODUCT_VERSION) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, request.method);
}

/* Proxies want a length on a POST, even of nothing. */
static bool attach_body(CURL *transfer, Request request)
{
    if (request.body.len == 0 && strcmp(request.method, "POST") != 0)
        return true;
    return !libcurl()->easy_setopt(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.body.len) &&
           !libcurl()->easy_setopt(transfer, CURLOPT_POSTFIELDS, request.body.ptr);
}

/* Each request has a new handle, since libcurl repeats one that fails on a connection it has used before. */
bool client_send(const Client *client, Request request, Response *response, Error *err)
{
    char detail[CURL_ERROR_SIZE] = "";
    CLEANUP(release_headers) struct curl_slist *headers = headers_for(client, request);
    CLEANUP(release_transfer) CURL *transfer = must(libcurl()->easy_init());
    if (!aim(transfer, client, request) || !attach_body(transfer, request) ||
        libcurl()->easy_setopt(transfer, CURLOPT_HTTPHEADER, headers) ||
        libcurl()->easy_setopt(transfer, CURLOPT_ERRORBUFFER, detail) ||
        libcurl()->easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_body) ||
        libcurl()->easy_setopt(transfer, CURLOPT_WRITEDATA, &response->body))
        return error_set(err, ERR_SERVICE, "libcurl refused the request's settings");

    CURLcode result = libcurl()->easy_perform(transfer);
    const char *where = client->socket_path ? client->socket_path : client->base_url;
    if (result == CURLE_OK)
        return libcurl()->easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &response->status) == CURLE_OK;
    if (result == CURLE_WRITE_ERROR)
        return error_set(err, ERR_SERVICE, "the answer from %s is larger than %zu MiB", where,
                         PAYLOAD_MAX_BYTES / MIB);
    if (result == CURLE_COULDNT_CONNECT)
        return error_set(err, ERR_SERVICE, "cannot connect to %s; is ainl-supervisor listening there?",
                         where);
    return error_set(err, ERR_SERVICE, "no answer from %s: %s", where,
                     detail[0] ? detail : libcurl()->easy_strerror(result));
}
