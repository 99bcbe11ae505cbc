/* Everything that libcurl is told about a request, and the checks made from inside it. Runs in the broker. */
#include "broker/egress/attempt.h"

#include "broker/egress/headers.h"
#include "lib/files.h"

enum { RESPONSE_HEADERS_MAX = 256, RESPONSE_HEADERS_MAX_BYTES = 64 * 1024 };

static bool may_dial(Attempt *attempt, Address address, int port, const Address *local)
{
    if (egress_is_listener(attempt->transfer.outlet->egress, address, port, local))
        attempt->stopped = STOPPED_LISTENER;
    else if (attempt->networks &&
             !host_may_resolve_to(&attempt->target->origin.host, address, attempt->networks))
        attempt->stopped = STOPPED_ADDRESS;
    else
        return true;
    return false;
}

/* For a lookup that is known to have ended. One that is abandoned keeps its slot, as its thread lives on. */
static void release_lookup(Attempt *attempt)
{
    if (attempt->lookup_slot >= 0)
        egress_release_lookup(attempt->transfer.outlet, attempt->lookup_slot);
    attempt->lookup_slot = -1;
}

static int on_lookup(void *resolver, void *reserved, void *context)
{
    (void)resolver, (void)reserved;
    Attempt *attempt = context;
    const HostName *host = &attempt->target->origin.host;
    if (host->is_address || strcmp(host->text, "localhost") == 0 || attempt->lookup_slot >= 0)
        return 0;
    attempt->lookup_slot = egress_take_lookup(attempt->transfer.outlet);
    if (attempt->lookup_slot < 0)
        attempt->stopped = STOPPED_LOOKUPS;
    return attempt->lookup_slot < 0;
}

/* The address that is really dialled, whatever the name resolved to a moment ago. */
static curl_socket_t on_open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)purpose;
    Attempt *attempt = context;
    Address address;
    int port = 0;
    release_lookup(attempt);
    if (!address_from_socket(&peer->addr, &address, &port) || !may_dial(attempt, address, port, NULL))
        return CURL_SOCKET_BAD;
    return socket(peer->family, peer->socktype, peer->protocol);
}

/*
 * Runs before every request, so also on a connection that another call opened. When a kept connection dies
 * unanswered libcurl sends the request again by itself, though the host may have acted on it.
 */
static int on_connected(void *context, char *peer_ip, char *local_ip, int peer_port, int local_port)
{
    (void)local_port;
    Attempt *attempt = context;
    Address peer;
    Address local;
    attempt->stopped = NOT_STOPPED; /* An earlier address of the same name may have been refused. */
    if (!address_parse(str_from(peer_ip), &peer) || !address_parse(str_from(local_ip), &local) ||
        !may_dial(attempt, peer, peer_port, &local))
        return CURL_PREREQFUNC_ABORT;
    if (attempt->sent && !http_verb_is_safe(attempt->verb)) {
        attempt->stopped = STOPPED_RESEND;
        return CURL_PREREQFUNC_ABORT;
    }
    attempt->sent = true;
    return CURL_PREREQFUNC_OK;
}

static size_t stop(Attempt *attempt, Stop reason)
{
    attempt->stopped = reason;
    return CURL_WRITEFUNC_ERROR;
}

static size_t keep(Attempt *attempt, Buf *kept, Str more, size_t max_bytes)
{
    if (more.len > max_bytes - kept->len)
        return stop(attempt, STOPPED_SIZE);
    buf_add(kept, more);
    return kept->failed ? stop(attempt, STOPPED_BUFFERS) : more.len;
}

/*
 * libcurl undoes every coding that a host names, in one step that nothing can interrupt. Codings within
 * codings can make a few kilobytes take minutes and yield no byte, so there may be one, of those that we
 * asked for.
 */
static bool has_tame_codings(Attempt *attempt, Str line)
{
    bool is_folded = str_starts(line, " ") || str_starts(line, "\t");
    if (!is_folded) {
        Str name = str_trim(str_cut(&line, ':'));
        attempt->in_codings =
            str_is_nocase(name, "Content-Encoding") || str_is_nocase(name, "Transfer-Encoding");
    }
    while (attempt->in_codings && line.len) {
        Str coding = str_trim(str_cut(&line, ','));
        if (coding.len == 0 || str_is_nocase(coding, "chunked") || str_is_nocase(coding, "identity"))
            continue;
        if (attempt->codings++ || !(str_is_nocase(coding, "gzip") || str_is_nocase(coding, "x-gzip") ||
                                    str_is_nocase(coding, "deflate")))
            return false;
    }
    return true;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    Attempt *attempt = context;
    Str line = {bytes, size * count};
    if (!has_tame_codings(attempt, line))
        return stop(attempt, STOPPED_CODING);
    if (++attempt->header_count > RESPONSE_HEADERS_MAX)
        return stop(attempt, STOPPED_SIZE);
    /* Only an empty line ends the head, and it is the final response's unless the status is 1xx. */
    curl_easy_getinfo(attempt->transfer.easy, CURLINFO_RESPONSE_CODE, &attempt->status);
    attempt->has_whole_head |= attempt->status >= 200 && (str_is(line, "\r\n") || str_is(line, "\n"));
    return keep(attempt, &attempt->raw_headers, line, RESPONSE_HEADERS_MAX_BYTES);
}

/* These bytes are already decompressed, which libcurl's own size limit does not count. */
static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    Attempt *attempt = context;
    return keep(attempt, &attempt->body, (Str){bytes, size * count}, attempt->max_bytes);
}

#define SET(option, value) (curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

/* QUICK_EXIT: do not wait for an abandoned lookup's thread. The lookup slots bound how many there are. */
static bool set_safeguards(CURL *easy, Attempt *attempt)
{
    return SET(PROTOCOLS_STR, "http,https") && SET(REDIR_PROTOCOLS_STR, "http,https") &&
           SET(FOLLOWLOCATION, 0L) && SET(PROXY, "") && SET(NETRC, (long)CURL_NETRC_IGNORED) &&
           SET(HTTPAUTH, (long)CURLAUTH_BASIC) && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(NOSIGNAL, 1L) && SET(QUICK_EXIT, 1L) && SET(TIMEOUT_MS, (long)attempt->timeout_ms) &&
           SET(ACCEPT_ENCODING, "gzip, deflate") && SET(RESOLVER_START_FUNCTION, on_lookup) &&
           SET(RESOLVER_START_DATA, attempt) && SET(OPENSOCKETFUNCTION, on_open_socket) &&
           SET(OPENSOCKETDATA, attempt) && SET(PREREQFUNCTION, on_connected) && SET(PREREQDATA, attempt) &&
           SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, attempt) && SET(WRITEFUNCTION, on_body) &&
           SET(WRITEDATA, attempt);
}

/* Without CAPATH, libcurl parses the system's bundle once and not for each connection. */
static bool set_tls(CURL *easy, Str ca_bundle)
{
    struct curl_blob bundle = {(void *)ca_bundle.ptr, ca_bundle.len, CURL_BLOB_NOCOPY};
    return SET(SSL_VERIFYPEER, 1L) && SET(SSL_VERIFYHOST, 2L) &&
           SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) && SET(CAPATH, (char *)NULL) &&
           (ca_bundle.len == 0 || SET(CAINFO_BLOB, &bundle));
}

static bool set_request(CURL *easy, const Attempt *attempt)
{
    bool has_body = attempt->verb >= HTTP_POST;
    return SET(CURLU, attempt->target->url) && SET(USERAGENT, "ainl-supervisor/" PRODUCT_VERSION) &&
           SET(HTTPHEADER, attempt->headers) && SET(NOBODY, (long)(attempt->verb == HTTP_HEAD)) &&
           (!has_body || (SET(POSTFIELDSIZE_LARGE, (curl_off_t)attempt->request_body.len) &&
                          SET(POSTFIELDS, attempt->request_body.ptr))) &&
           SET(CUSTOMREQUEST, catalog_at(ADAPTER_HTTP)->verbs[attempt->verb].name);
}

static bool collect_headers(Attempt *attempt, Error *err)
{
    for (Str rest = buf_str(attempt->header_lines); rest.len;)
        headers_append(&attempt->headers, str_cut(&rest, '\0').ptr);
    /* A name with no value stops libcurl from adding that header itself. */
    headers_append(&attempt->headers, "Expect:");
    if (!headers_have(attempt->header_lines, "Content-Type")) {
        AUTO_FREE char *line =
            text_format("Content-Type: %s", attempt->content_type ? attempt->content_type : "");
        headers_append(&attempt->headers, line);
    }
    return !attempt->secrets || secrets_add(attempt->secrets, &attempt->target->origin, attempt->header_lines,
                                            &attempt->headers, err);
}

/* The handle is new each time, so no cookie, credential or option is carried from one request to the next. */
bool attempt_begin(Attempt *attempt, Error *err)
{
    Outlet *outlet = attempt->transfer.outlet;
    CURL *easy = attempt->transfer.easy = must(curl_easy_init());
    attempt->lookup_slot = -1;
    attempt->body.budget = attempt->raw_headers.budget = &outlet->buffers;
    if (!collect_headers(attempt, err))
        return false;
    return (set_safeguards(easy, attempt) && set_tls(easy, outlet->egress->ca_bundle) &&
            set_request(easy, attempt) && egress_begin(&attempt->transfer)) ||
           error_set(err, ERR_INTERNAL, "http transport error: libcurl refused an option");
}

/* libcurl reports success when a host hangs up amid its headers, or after a mere 100 Continue. */
CURLcode attempt_settle(Attempt *attempt, CURLcode result)
{
    if (result == CURLE_COULDNT_RESOLVE_HOST)
        release_lookup(attempt);
    return result == CURLE_OK && !attempt->has_whole_head ? CURLE_PARTIAL_FILE : result;
}

void attempt_end(Attempt *attempt)
{
    egress_end(&attempt->transfer);
    curl_slist_free_all(attempt->headers);
    attempt->headers = NULL;
    buf_free(&attempt->body);
    buf_free(&attempt->raw_headers);
}
