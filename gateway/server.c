/*
 * HTTP over libmicrohttpd, driven from our event loop (also declared in exchange.h). Runs in the gateway and
 * distrusts every client. A request is judged on its headers, before any of its body is kept.
 */
#include "gateway/server.h"

#include "gateway/access.h"
#include "gateway/routes.h"

#include <microhttpd.h>
#include <sys/resource.h>

enum {
    IDLE_MS = 60000,            /* Between requests. */
    TRANSFER_MS = 10000,        /* For a request to arrive or a reply to be taken, plus the time that... */
    TRANSFER_BYTES_PER_MS = 64, /* ...its bytes need at this rate. */
    LINGER_MS = 2000,           /* For a client to read a refusal and stop sending. */
    QUIET_AFTER_MS = 1000,
    CONNECTIONS_MAX = 16384,
    CONNECTION_MEMORY_BYTES = 32 * 1024, /* Also the limit on a request's headers. */
};

#define BUFFERS_MAX_BYTES (1024 * MIB)
#define STRANGER_BUFFERS_MAX_BYTES (128 * MIB)
#define STRANGER_MAX_BYTES (4 * MIB) /* For a caller whose token is checked only once the body is here. */

typedef enum { IDLE, RECEIVING, WORKING, REPLYING, HUNG_UP } State;

typedef struct Server {
    Gateway *gateway;
    struct MHD_Daemon *daemon;
    struct event *again; /* Runs the daemon once more. */
    bool running;
    TAILQ_HEAD(, Connection) waiting; /* Those that we wait for, longest first. Not those that wait for us. */
    unsigned connections, connections_max;
} Server;

typedef struct Connection {
    Exchange exchange; /* First, so that a pointer to it is a pointer to this. */
    Server *server;
    struct MHD_Connection *handle;
    int fd;
    State state;
    bool has_headers, suspended;
    int64_t since_ms;
    struct event *timer;
    TAILQ_ENTRY(Connection) link;
    unsigned status;
    const char *media_type;
    Buf reply;
} Connection;

static const Refusal too_large = {
    413, "REQUEST_TOO_LARGE",
    "The request's body is larger than the limit: 32 MiB, or 4 MiB with a workflow's token"};
static const Refusal too_slow = {408, "REQUEST_TIMEOUT", "The request took too long to arrive"};
const Refusal exchange_no_room = {503, "BUFFERS_FULL",
                                  "The service is holding too many requests; try again shortly"};
static const Refusal ambiguous = {400, "BAD_FRAMING", "The request gives its length in more than one way"};

const Refusal exchange_not_found = {404, "NOT_FOUND", "Not Found"};

static const char json_media_type[] = "application/json";

/* For whatever a browser might show or run. */
static const char *const page_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-cache"},
};

static void enter(Connection *connection, State state, int64_t allowed_ms)
{
    if (connection->state != WORKING)
        TAILQ_REMOVE(&connection->server->waiting, connection, link);
    connection->state = state;
    connection->since_ms = now_ms();
    if (state == WORKING) {
        evtimer_del(connection->timer);
    } else {
        TAILQ_INSERT_TAIL(&connection->server->waiting, connection, link);
        timer_start(connection->timer, allowed_ms);
    }
}

/* Counts the refusal, and gives its body. */
static json_object *describe(const Exchange *exchange, Refusal refusal)
{
    Metrics *metrics = &exchange->gateway->metrics;
    metrics_count_error(metrics, exchange->account ? metrics_series(exchange->account) : &metrics->strangers,
                        str_from(refusal.code));
    json_object *document = document_new();
    document_set_text(document, "detail", str_from(refusal.detail));
    document_set_text(document, "code", str_from(refusal.code));
    return document;
}

/* The one more header that a status calls for, as a name and a value; or NULLs. */
static const char *const *header_for(unsigned status)
{
    static const char *const headers[][2] = {
        {NULL, NULL}, {"Retry-After", "1"}, {"WWW-Authenticate", "Bearer"}};
    return headers[status == 429 || status == 503 ? 1 : status == 401 ? 2 : 0];
}

/*
 * Refuses a request that is still arriving. libmicrohttpd cannot answer in mid-body, and closing on unread
 * bytes would reset the connection and lose the answer; so we write it ourselves, and discard what follows.
 */
static void hang_up(Connection *connection, Refusal refusal)
{
    AUTO_JSON json_object *document = describe(&connection->exchange, refusal);
    Str json = document_text(document);
    AUTO_BUF Buf reply = {0};
    const char *const *header = header_for(refusal.status);
    buf_printf(&reply, "HTTP/1.1 %u %s\r\nConnection: close\r\n", refusal.status,
               MHD_get_reason_phrase_for(refusal.status));
    if (header[0])
        buf_printf(&reply, "%s: %s\r\n", header[0], header[1]);
    buf_printf(&reply, "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s", json.len, json.ptr);
    bool sent = write(connection->fd, reply.ptr, reply.len) > 0;
    shutdown(connection->fd, sent ? SHUT_WR : SHUT_RDWR);
    buf_free(&connection->exchange.body);
    enter(connection, HUNG_UP, LINGER_MS);
}

/* libmicrohttpd sees the end of the stream, and frees the connection. */
static void drop(Connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    enter(connection, HUNG_UP, LINGER_MS);
}

static void on_timeout(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Connection *connection = context;
    int64_t earned_ms = (int64_t)connection->exchange.body.len / TRANSFER_BYTES_PER_MS;
    int64_t left_ms = connection->since_ms + TRANSFER_MS + earned_ms - now_ms();
    if (connection->state != RECEIVING)
        drop(connection);
    else if (left_ms > 0)
        timer_start(connection->timer, left_ms);
    else
        hang_up(connection, too_slow);
}

static Connection *connection_of(struct MHD_Connection *handle)
{
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void *on_request_line(void *server, const char *uri, struct MHD_Connection *handle)
{
    (void)server, (void)uri;
    Connection *connection = connection_of(handle);
    connection->has_headers = false;
    connection->exchange.account = NULL;
    if (connection->state != HUNG_UP)
        enter(connection, RECEIVING, TRANSFER_MS);
    return connection;
}

static enum MHD_Result count_framing(void *count, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    Str bare = str_trim(str_from(name));
    bool is_length = str_is_nocase(bare, MHD_HTTP_HEADER_CONTENT_LENGTH);
    bool is_coding = str_is_nocase(bare, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    bool is_odd = bare.len != strlen(name) || (is_coding && !str_is_nocase(str_from(value), "chunked"));
    *(int *)count += is_length || is_coding ? 1 + is_odd : 0;
    return MHD_YES;
}

static Refusal judge_headers(Connection *connection)
{
    int framings = 0;
    MHD_get_connection_values(connection->handle, MHD_HEADER_KIND, count_framing, &framings);
    if (framings > 1)
        return ambiguous;
    const char *length = exchange_header(&connection->exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    int64_t bytes = 0;
    if (length && (!str_to_int(str_trim(str_from(length)), &bytes) || bytes > (int64_t)REQUEST_MAX_BYTES))
        return too_large;
    Exchange *exchange = &connection->exchange;
    Refusal refusal = access_check(exchange);
    exchange->body = (Buf){.budget = exchange->account ? &exchange->account->buffers
                                                       : &exchange->gateway->stranger_buffers};
    return refusal;
}

static void keep_body(Connection *connection, Str more)
{
    Buf *body = &connection->exchange.body;
    if (more.len > (connection->exchange.account ? REQUEST_MAX_BYTES : STRANGER_MAX_BYTES) - body->len) {
        hang_up(connection, too_large);
        return;
    }
    buf_add(body, more);
    const Gateway *gateway = connection->exchange.gateway;
    bool is_crowded = connection->exchange.account
                          ? gateway->buffers.used_bytes > BUFFERS_MAX_BYTES
                          : gateway->stranger_buffers.used_bytes > STRANGER_BUFFERS_MAX_BYTES;
    if (body->failed || (is_crowded && body->len > SMALL_MESSAGE_BYTES))
        hang_up(connection, exchange_no_room);
}

static enum MHD_Result queue_reply(Connection *connection)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(connection->reply.len, connection->reply.ptr, MHD_RESPMEM_PERSISTENT);
    if (!response || connection->reply.failed)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, connection->media_type);
    for (size_t i = 0; connection->media_type != json_media_type && i < COUNT_OF(page_headers); i++)
        MHD_add_response_header(response, page_headers[i][0], page_headers[i][1]);
    if (connection->server->gateway->is_draining)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    const char *const *header = header_for(connection->status);
    if (header[0])
        MHD_add_response_header(response, header[0], header[1]);
    enum MHD_Result queued = MHD_queue_response(connection->handle, connection->status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called for the headers, for each piece of the body, at the end of it, and again after a resume. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_len, void **context)
{
    (void)server, (void)version;
    Connection *connection = *context;
    Str more = {piece, *piece_len};
    *piece_len = 0;
    if (connection->state == HUNG_UP)
        return more.len ? MHD_YES : MHD_NO;
    if (!connection->has_headers) {
        connection->has_headers = true;
        connection->exchange.method = method;
        connection->exchange.path = path;
        Refusal refusal = judge_headers(connection);
        if (refusal.status)
            hang_up(connection, refusal);
        return MHD_YES;
    }
    if (more.len) {
        keep_body(connection, more);
        return MHD_YES;
    }
    if (connection->state == RECEIVING) {
        enter(connection, WORKING, 0);
        routes_serve(&connection->exchange);
    }
    if (connection->state == REPLYING)
        return queue_reply(connection);
    connection->suspended = true;
    MHD_suspend_connection(handle);
    return MHD_YES;
}

static void release_buffers(Connection *connection)
{

    buf_free(&connection->reply);
    buf_free(&connection->exchange.body);
}

static void on_request_done(void *server, struct MHD_Connection *handle, void **context,
                            enum MHD_RequestTerminationCode why)
{
    (void)server, (void)context, (void)why;
    Connection *connection = connection_of(handle);
    release_buffers(connection);
    if (connection->state != HUNG_UP)
        enter(connection, IDLE, IDLE_MS);
}

static Connection *connection_new(Server *server, struct MHD_Connection *handle)
{
    /* Near the limit, the client that has kept us waiting longest makes way for the new one. */
    if (++server->connections >= server->connections_max - 16 && !TAILQ_EMPTY(&server->waiting))
        drop(TAILQ_FIRST(&server->waiting));
    Connection *connection = must(malloc(sizeof *connection));
    *connection = (Connection){
        .exchange =
            {
                .gateway = server->gateway,
            },
        .server = server,
        .handle = handle,
        .fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .state = WORKING, /* Which is to say, in no list yet. */
        .timer = must(evtimer_new(server->gateway->loop, on_timeout, connection)),
    };
    enter(connection, IDLE, IDLE_MS);
    return connection;
}

static void on_connection(void *server, struct MHD_Connection *handle, void **context,
                          enum MHD_ConnectionNotificationCode what)
{
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = connection_new(server, handle);
        return;
    }
    Connection *connection = *context;
    enter(connection, WORKING, 0);
    release_buffers(connection);
    event_free(connection->timer);
    connection->server->connections--;
    free(connection);
}

/* Routes decode each segment themselves, so that %2F and %00 cannot change which route is taken. */
static size_t leave_escaped(void *server, struct MHD_Connection *handle, char *text)
{
    (void)server, (void)handle;
    return strlen(text);
}

static void run_daemon(Server *server)
{
    bool nested = server->running;
    if (!nested) {
        server->running = true;
        MHD_run(server->daemon);
        server->running = false;
    }
    /* Its descriptors are edge-triggered: what it has left undone will not wake us again. */
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    if (nested || MHD_get_timeout(server->daemon, &wait_ms) == MHD_YES)
        timer_start(server->again, 0);
}

static void on_activity(int fd, short events, void *server)
{
    (void)fd, (void)events;
    run_daemon(server);
}

void server_start(Gateway *gateway, int listener)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    Server *server = gateway->server = must(malloc(sizeof *server));
    *server = (Server){.gateway = gateway,
                       .connections_max = (unsigned)min_size(CONNECTIONS_MAX, files.rlim_cur / 2)};
    TAILQ_INIT(&server->waiting);
    /* clang-format off */
    server->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, server->connections_max,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_STRICT_FOR_CLIENT, 1,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_done, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->daemon)
        fatal("cannot start the HTTP server");
    int events = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->again = must(evtimer_new(gateway->loop, on_activity, server));
    event_add(must(event_new(gateway->loop, events, EV_READ | EV_PERSIST, on_activity, server)), NULL);
}

void server_stop_accepting(Server *server)
{
    int listener = server ? MHD_quiesce_daemon(server->daemon) : -1;
    close_fd(&listener);
}

/* A client that was sending a moment ago may have its next request on the way; the reply will close it. */
bool server_is_quiet(const Server *server)
{
    if (!server)
        return true;
    unsigned quiet = 0;
    const Connection *connection = NULL;
    TAILQ_FOREACH (connection, &server->waiting, link)
        quiet += connection->state == HUNG_UP ||
                 (connection->state == IDLE && now_ms() - connection->since_ms > QUIET_AFTER_MS);
    return quiet == server->connections;
}

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(((const Connection *)exchange)->handle, MHD_HEADER_KIND, name);
}

const char *exchange_argument(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(((const Connection *)exchange)->handle, MHD_GET_ARGUMENT_KIND, name);
}

/* Runs that have started may overdraw their tenant's budget. At twice its limit, the oldest replies go. */
static void shed_replies(Server *server, const Budget *budget)
{
    size_t held = budget->used_bytes;
    for (Connection *old = TAILQ_FIRST(&server->waiting), *next = NULL; old && held / 2 > budget->limit_bytes;
         old = next) {
        next = TAILQ_NEXT(old, link);
        if (old->reply.budget != budget || old->reply.capacity <= SMALL_MESSAGE_BYTES)
            continue;
        held -= old->reply.capacity;
        if (old->state == REPLYING)
            drop(old);
    }
}

void exchange_reply(Exchange *exchange, unsigned status, Str json)
{
    exchange_reply_as(exchange, status, json_media_type, json);
}

void exchange_reply_as(Exchange *exchange, unsigned status, const char *media_type, Str body)
{
    Connection *connection = (Connection *)exchange;
    buf_free(&exchange->body);
    connection->status = status;
    connection->media_type = media_type;
    connection->reply = (Buf){0};
    buf_add(&connection->reply, body);
    /* Work that is done is answered. The reply is counted, so it is new requests that are refused. */
    connection->reply.budget =
        exchange->account ? &exchange->account->buffers : &exchange->gateway->stranger_buffers;
    budget_account(connection->reply.budget, 0, connection->reply.capacity);
    shed_replies(connection->server, connection->reply.budget);
    enter(connection, REPLYING, TRANSFER_MS + (int64_t)body.len / TRANSFER_BYTES_PER_MS);
    if (connection->suspended) {
        connection->suspended = false;
        MHD_resume_connection(connection->handle);
        run_daemon(connection->server);
    }
}

void exchange_refuse(Exchange *exchange, Refusal refusal)
{
    AUTO_JSON json_object *document = describe(exchange, refusal);
    exchange_reply(exchange, refusal.status, document_text(document));
}
