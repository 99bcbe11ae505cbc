/*
 * An HTTP call from start to end (call_http of adapters/call.h): its allowlist checks, redirects and retries,
 * all under one deadline. Runs in the broker. Each hop is judged afresh, before its name is even looked up.
 */
#include "broker/broker.h"
#include "broker/egress/attempt.h"
#include "broker/egress/headers.h"

#include <stdarg.h>
#include <stdio.h>

enum { REDIRECTS_MAX = 10, TRIES_MAX = 3, RETRY_STEP_MS = 100, LOOKUP_WAIT_MS = 20 };

typedef struct {
    Attempt attempt; /* First, so that a pointer to its transfer is a pointer to this. */
    OpenCall *open;
    HttpDone *done;
    Outlet *outlet;
    const Secrets *secrets;
    Target target;
    HttpVerb verb;
    Buf header_lines, body;
    const char *content_type;
    bool operators;
    bool left_origin; /* A redirect has led elsewhere, so no credential goes any further. */
    int64_t deadline_ms;
    int redirects, tries;
    struct event *pause;
} Fetch;

static void fetch_free(void *work)
{
    Fetch *fetch = work;
    attempt_end(&fetch->attempt);
    target_free(&fetch->target);
    buf_free(&fetch->header_lines);
    buf_free(&fetch->body);
    event_free(fetch->pause);
    free(fetch);
}

static void deliver(Fetch *fetch, const HttpResponse *response)
{
    fetch->done(&fetch->open->call, response);
    fetch_free(fetch);
}

PRINTF_LIKE(3, 4) static void give_up(Fetch *fetch, CallStatus outcome, const char *format, ...)
{
    Error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    deliver(fetch, &(HttpResponse){.outcome = outcome, .problem = err.message});
}

static CallStatus denial(Fetch *fetch, const char *reason)
{
    return call_denial(&fetch->open->call, reason);
}

static bool is_listed(const Fetch *fetch)
{
    const Origin *origin = &fetch->target.origin;
    for (const Session *session = fetch->open->session; session; session = session->parent)
        if (!hosts_empty(&session->narrowed_hosts) &&
            !hosts_allow(&session->narrowed_hosts, &origin->host, origin->port))
            return false;
    return hosts_allow(&fetch->open->call.tenant->hosts, &origin->host, origin->port);
}

static void on_attempt_done(Transfer *transfer, CURLcode result);

static void try_now(Fetch *fetch)
{
    const Origin *origin = &fetch->target.origin;
    attempt_end(&fetch->attempt);
    fetch->attempt = (Attempt){
        .transfer = {.outlet = fetch->outlet, .done = on_attempt_done},
        .target = &fetch->target,
        .networks = fetch->operators ? NULL : &fetch->open->session->tenant->networks,
        .verb = fetch->verb,
        .header_lines = &fetch->header_lines,
        .secrets = fetch->left_origin ? NULL : fetch->secrets,
        .content_type = fetch->content_type,
        .request_body = buf_str(&fetch->body),
        .timeout_ms = fetch->deadline_ms - now_ms(),
        .max_bytes = response_max_bytes(fetch->open->call.narrowing),
    };
    fetch->open->host = origin->host;
    Error err;
    if (!fetch->operators && !is_listed(fetch))
        give_up(fetch, denial(fetch, "host_not_listed"), "http host blocked by allowlist: %s (port %d)",
                origin->host.text, origin->port);
    else if (fetch->attempt.timeout_ms <= 0) /* To libcurl, zero is no limit. */
        give_up(fetch, CALL_FAILED, "http transport error: %s", curl_easy_strerror(CURLE_OPERATION_TIMEDOUT));
    else if (!attempt_begin(&fetch->attempt, &err))
        give_up(fetch, denial(fetch, "request_refused"), "%s", err.message);
}

static void on_pause_over(int fd, short events, void *fetch)
{
    (void)fd, (void)events;
    try_now(fetch);
}

static void try_after(Fetch *fetch, int64_t delay_ms)
{
    attempt_end(&fetch->attempt);
    timer_start(fetch->pause, delay_ms);
}

/* Only what is safe to repeat, and never beneath the author's own Retry: two layers would multiply. */
static bool retry(Fetch *fetch)
{
    int64_t delay_ms = (int64_t)++fetch->tries * RETRY_STEP_MS;
    if (!http_verb_is_safe(fetch->verb) || fetch->open->call.author_retries || fetch->operators ||
        fetch->tries >= TRIES_MAX || now_ms() + delay_ms >= fetch->deadline_ms)
        return false;
    try_after(fetch, delay_ms);
    return true;
}

static void follow(Fetch *fetch, long status, const char *location)
{
    Origin from = fetch->target.origin;
    Error err;
    Target next;
    if (++fetch->redirects > REDIRECTS_MAX) {
        give_up(fetch, CALL_FAILED, "http transport error: more than %d redirects", REDIRECTS_MAX);
        return;
    }
    if (!target_parse(str_from(location), &next, &err)) {
        give_up(fetch, denial(fetch, "bad_redirect"), "redirect: %s", err.message);
        return;
    }
    attempt_end(&fetch->attempt);
    target_free(&fetch->target);
    fetch->target = next;
    bool moved = !origin_equal(&from, &next.origin);
    fetch->left_origin |= moved;
    if (moved)
        headers_keep_harmless(&fetch->header_lines);
    if ((status == 303 && fetch->verb != HTTP_HEAD) || (status <= 302 && fetch->verb == HTTP_POST)) {
        fetch->verb = HTTP_GET;
        fetch->content_type = NULL;
    }
    if (from.secure && !next.origin.secure)
        give_up(fetch, denial(fetch, "insecure_redirect"),
                "http redirect refused: it leads from https to http");
    else if (moved && fetch->operators)
        give_up(fetch, CALL_FAILED, "http redirect refused: it leads away from the operator's endpoint");
    else
        try_now(fetch);
}

static void deliver_response(Fetch *fetch, long status)
{
    CURL *easy = fetch->attempt.transfer.easy;
    char *content_type = NULL;
    AUTO_BUF Buf headers = {0};
    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &content_type);
    headers_write_json(easy, &headers);
    deliver(fetch, &(HttpResponse){.status = (int)status,
                                   .headers = buf_str(&headers),
                                   .content_type = str_from(content_type),
                                   .body = buf_str(&fetch->attempt.body)});
}

static void on_response(Fetch *fetch)
{
    const Attempt *attempt = &fetch->attempt;
    const Origin *origin = &fetch->target.origin;
    long status = attempt->status;
    char *location = NULL;
    curl_easy_getinfo(attempt->transfer.easy, CURLINFO_REDIRECT_URL, &location);
    if (secrets_found_in(fetch->secrets, origin, buf_str(&attempt->raw_headers)) ||
        secrets_found_in(fetch->secrets, origin, buf_str(&attempt->body)))
        give_up(fetch, denial(fetch, "secret_echoed"), "http response withheld: %s sent back a secret",
                origin->host.text);
    else if (location && ((status >= 301 && status <= 303) || status == 307 || status == 308))
        follow(fetch, status, location);
    else if (status < 500 || !retry(fetch))
        deliver_response(fetch, status);
}

static bool may_pass(CURLcode result)
{
    return result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT ||
           result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING ||
           result == CURLE_PARTIAL_FILE;
}

static void explain_stop(Fetch *fetch)
{
    static const struct {
        const char *denial; /* For the log. If there is one, `text` follows the host's name. */
        const char *text;
    } stops[] = {
        [STOPPED_ADDRESS] =
            {"address_not_public",
             "resolves to an address that is not public, and allow_networks does not cover it"},
        [STOPPED_LISTENER] = {"own_listener", "is this service's own listener"},
        [STOPPED_RESEND] = {.text = "transport error: the connection closed without an answer; the request "
                                    "was not sent again"},
        [STOPPED_SIZE] = {.text = "response too large"},
        [STOPPED_BUFFERS] = {.text = "response too large: this tenant has too much in flight"},
        [STOPPED_CODING] = {.text = "response refused: it may be compressed once, with gzip or deflate"},
    };
    Stop stop = fetch->attempt.stopped;
    if (stops[stop].denial)
        give_up(fetch, denial(fetch, stops[stop].denial), "http host blocked: %s %s",
                fetch->target.origin.host.text, stops[stop].text);
    else
        give_up(fetch, CALL_FAILED, "http %s", stops[stop].text);
}

/* Only libcurl's fixed sentences are passed on: its detailed ones can quote what a host sent. */
static void on_attempt_done(Transfer *transfer, CURLcode result)
{
    Fetch *fetch = (Fetch *)transfer;
    result = attempt_settle(&fetch->attempt, result);
    if (result == CURLE_OK)
        on_response(fetch);
    else if (fetch->attempt.stopped == STOPPED_LOOKUPS)
        try_after(fetch, LOOKUP_WAIT_MS);
    else if (fetch->attempt.stopped != NOT_STOPPED)
        explain_stop(fetch);
    else if (!may_pass(result) || !retry(fetch))
        give_up(fetch, CALL_FAILED, "http transport error: %s", curl_easy_strerror(result));
}

void call_http(Call *call, const HttpRequest *request, HttpDone *done)
{
    OpenCall *open = open_call_of(call);
    Egress *egress = open->session->generation->egress;
    Outlet *outlet = egress_outlet(egress, call->tenant);
    Fetch *fetch = must(malloc(sizeof *fetch));
    *fetch = (Fetch){
        .open = open,
        .done = done,
        .outlet = outlet,
        .secrets = request->to_model ? &egress->model_key : &outlet->secrets,
        .verb = request->verb,
        .body.budget = &outlet->buffers,
        .content_type = request->content_type,
        .operators = request->operators,
        /* Just past the run's deadline, at which the session aborts the call as the run's own timeout. */
        .deadline_ms = now_ms() + min_i64(max_i64(request->timeout_ms, 0),
                                          open->session->deadline_ms + DEADLINE_GRACE_MS - now_ms()),
        .pause = must(evtimer_new(egress->loop, on_pause_over, fetch)),
    };
    open->abort = fetch_free;
    open->work = fetch;
    buf_add(&fetch->body, request->body);
    Error err;
    if (!target_parse(request->url, &fetch->target, &err) ||
        !headers_read(request->headers, &fetch->header_lines, &err))
        give_up(fetch, CALL_BAD_ARGUMENTS, "%s", err.message);
    else if (fetch->body.failed)
        give_up(fetch, CALL_FAILED, "http request too large: this tenant has too much in flight");
    else
        try_now(fetch);
}
