/*
 * Connections and their deadlines, over libmicrohttpd and driven from our event loop. Runs in the gateway and
 * distrusts every client. A request is judged on its headers, before any of its body is kept.
 */
#include "gateway/server.h"

#include "gateway/framing.h"
#include "gateway/routes.h"
#include "gateway/run.h"

#include <errno.h>
#include <microhttpd.h>
#include <sys/resource.h>

enum {
    IDLE_MS = 60000,            /* Between requests. */
    TRANSFER_MS = 10000,        /* For a request to arrive or a reply to be taken, plus the time that... */
    TRANSFER_BYTES_PER_MS = 64, /* ...its bytes need at this rate. */
    LINGER_MS = 2000,           /* For a client to read a refusal and stop sending. */
    QUIET_AFTER_MS = 1000,
    CONNECTIONS_MAX = 16384,
    CONNECTION_MEMORY_BYTES = 32 * 1024, /* libmicrohttpd keeps the request's head and the reply's in this. */
    REPLY_HEAD_BYTES = 768,
    VALUE_RECORD_BYTES = 64,  /* What it adds for each header, argument and cookie. */
    FRUITLESS_RUNS_MAX = 128, /* The largest head is read in some thirty. */
    FRUITLESS_PAUSE_MS = 20,
};

typedef enum { IDLE, RECEIVING, WORKING, REPLYING, HUNG_UP } State;

typedef struct Server {
    Gateway *gateway;
    struct MHD_Daemon *daemon;
    struct event *again; /* Runs the daemon once more. */
    bool running;
    int64_t fruitless_runs;           /* In a row, that the daemon asked for and that brought us nothing. */
    TAILQ_HEAD(, Connection) waiting; /* Those that we wait for, longest first. Not those that wait for us. */
    unsigned connections, connections_max;
} Server;

typedef struct Connection {
    Exchange exchange; /* First, so that a pointer to it is a pointer to this. */
    Server *server;
    int fd;
    State state;
    bool suspended;
    int64_t since_ms;
    int64_t reloads; /* The gateway's, when the request began. */
    struct event *timer;
    struct event *readable; /* Pending only while the exchange has a run to stop. */
    TAILQ_ENTRY(Connection) link;
} Connection;

static const Refusal too_slow = {408, "REQUEST_TIMEOUT", "The request took too long to arrive"};
static const Refusal head_too_large = {431, "REQUEST_TOO_LARGE", "The request's headers are too large"};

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

/*
 * Refuses a request that is still arriving. libmicrohttpd cannot answer in mid-body, and closing on unread
 * bytes would reset the connection and lose the answer; so we write it ourselves, and discard what follows.
 */
static void hang_up(Connection *connection, Refusal refusal)
{
    AUTO_BUF Buf reply = {0};
    exchange_write_refusal(&connection->exchange, refusal, &reply);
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
    connection->exchange.method = NULL;
    connection->exchange.account = NULL;
    connection->reloads = connection->server->gateway->reloads;
    if (connection->state != HUNG_UP)
        enter(connection, RECEIVING, TRANSFER_MS);
    return connection;
}

/* Otherwise the request would be served, and the connection then closed without its reply. */
static bool leaves_room_for_reply(const Exchange *exchange)
{
    int values = MHD_get_connection_values(
        exchange->handle, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND | MHD_COOKIE_KIND, NULL, NULL);
    size_t used =
        MHD_get_connection_info(exchange->handle, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size +
        str_from(exchange_header(exchange, MHD_HTTP_HEADER_COOKIE)).len + (size_t)values * VALUE_RECORD_BYTES;
    return used + REPLY_HEAD_BYTES <= CONNECTION_MEMORY_BYTES;
}

static Refusal judge_headers(Exchange *exchange, const char *version)
{
    Refusal refusal = leaves_room_for_reply(exchange) ? framing_check(exchange, version) : head_too_large;
    if (!refusal.status)
        refusal = access_check(exchange, routes_audience(exchange));
    return refusal.status ? refusal : exchange_begin_body(exchange);
}

/* libmicrohttpd does not watch a suspended connection. With EV_CLOSED, libevent would miss a reset. */
static void on_readable(int fd, short events, void *exchange)
{
    (void)events;
    ssize_t got = recv(fd, &(char){0}, 1, MSG_PEEK);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        run_stop(((Exchange *)exchange)->run_to_stop);
}

/* A body may take minutes to arrive, and its sender's token may have been withdrawn meanwhile. */
static void route(Connection *connection)
{
    Exchange *exchange = &connection->exchange;
    Refusal refusal = {0};
    if (connection->reloads != exchange->gateway->reloads)
        refusal = access_check(exchange, routes_audience(exchange));
    enter(connection, WORKING, 0);
    if (refusal.status)
        exchange_refuse(exchange, refusal);
    else
        routes_serve(exchange);
}

/*
 * libmicrohttpd reads from a resumed connection before it asks for the reply, and so closes on a
 * client that has shut its sending half. It asks first if the connection has a time-out of its own, set
 * before it is suspended.
 */
static void ask_before_reading(const Connection *connection, bool wanted)
{
    MHD_set_connection_option(connection->exchange.handle, MHD_CONNECTION_OPTION_TIMEOUT,
                              wanted ? (unsigned)UINT16_MAX : 0U);
}

/* The request is whole. */
static bool serve(Connection *connection)
{
    if (connection->state == RECEIVING)
        route(connection);
    ask_before_reading(connection, connection->state != REPLYING);
    if (connection->state == REPLYING)
        return exchange_queue_reply(&connection->exchange);
    connection->suspended = true;
    MHD_suspend_connection(connection->exchange.handle);
    if (connection->exchange.run_to_stop)
        event_add(connection->readable, NULL);
    return true;
}

/* Called for the headers, for each piece of the body, at the end of it, and again after a resume. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_len, void **context)
{
    (void)server, (void)handle;
    Connection *connection = *context;
    Exchange *exchange = &connection->exchange;
    Str more = {piece, *piece_len};
    *piece_len = 0;
    connection->server->fruitless_runs = 0;
    if (connection->state == HUNG_UP)
        return more.len ? MHD_YES : MHD_NO;
    if (exchange->method && !more.len)
        return serve(connection) ? MHD_YES : MHD_NO;
    bool is_first = !exchange->method;
    exchange->method = method;
    exchange->path = path;
    Refusal refusal = is_first ? judge_headers(exchange, version) : exchange_add_body(exchange, more);
    if (refusal.status)
        hang_up(connection, refusal);
    return MHD_YES;
}

static void release_buffers(Connection *connection)
{
    buf_free(&connection->exchange.reply);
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

static void run_daemon(Server *server)
{
    bool nested = server->running;
    if (!nested) {
        server->running = true;
        MHD_run(server->daemon);
        server->running = false;
    }
    /*
     * Its descriptors are edge-triggered: what it has left undone will not wake us again. In 0.9.75
     * and 1.0.1, a chunk's first line that fills the buffer stays undone until we time it out, and we must
     * not spin on it.
     */
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    if (nested || MHD_get_timeout(server->daemon, &wait_ms) == MHD_YES)
        timer_start(server->again, server->fruitless_runs < FRUITLESS_RUNS_MAX ? 0 : FRUITLESS_PAUSE_MS);
}

static void on_activity(int fd, short events, void *context)
{
    (void)fd;
    Server *server = context;
    server->fruitless_runs = events & EV_TIMEOUT ? server->fruitless_runs + 1 : 0;
    run_daemon(server);
}

/* Runs that have started may overdraw their tenant's budget. At twice its limit, the oldest replies go. */
static void shed_replies(Server *server, const Budget *budget)
{
    size_t held = budget->used_bytes;
    for (Connection *old = TAILQ_FIRST(&server->waiting), *next = NULL; old && held / 2 > budget->limit_bytes;
         old = next) {
        next = TAILQ_NEXT(old, link);
        if (old->exchange.reply.budget != budget || old->exchange.reply.capacity <= SMALL_MESSAGE_BYTES)
            continue;
        held -= old->exchange.reply.capacity;
        if (old->state == REPLYING)
            drop(old);
    }
}

static void on_reply(Exchange *exchange)
{
    Connection *connection = (Connection *)exchange;
    event_del(connection->readable);
    shed_replies(connection->server, exchange->reply.budget);
    enter(connection, REPLYING, TRANSFER_MS + (int64_t)exchange->reply.len / TRANSFER_BYTES_PER_MS);
    if (connection->suspended) {
        connection->suspended = false;
        connection->server->fruitless_runs = 0;
        MHD_resume_connection(exchange->handle);
        run_daemon(connection->server);
    }
}

static Connection *connection_new(Server *server, struct MHD_Connection *handle)
{
    /* Near the limit, the client that has kept us waiting longest makes way for the new one. */
    if (++server->connections >= server->connections_max - 16 && !TAILQ_EMPTY(&server->waiting))
        drop(TAILQ_FIRST(&server->waiting));
    Connection *connection = must(malloc(sizeof *connection));
    int fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *connection = (Connection){
        .exchange = {.gateway = server->gateway, .handle = handle, .on_reply = on_reply},
        .server = server,
        .fd = fd,
        .state = WORKING, /* Which is to say, in no list yet. */
        .timer = must(evtimer_new(server->gateway->loop, on_timeout, connection)),
        .readable = must(event_new(server->gateway->loop, fd, EV_READ, on_readable, connection)),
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
    event_free(connection->readable);
    connection->server->connections--;
    free(connection);
}

/* Routes decode each segment themselves, so that %2F and %00 cannot change which route is taken. */
static size_t leave_escaped(void *server, struct MHD_Connection *handle, char *text)
{
    (void)server, (void)handle;
    return strlen(text);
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
