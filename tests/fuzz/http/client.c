/* Connecting to the stage's gateway, and reading its replies strictly. */
#include "tests/fuzz/http/client.h"

#include "lib/json.h"
#include "tests/fuzz/common/fuzz.h"
#include "tests/fuzz/service/stage.h"

#include <errno.h>
#include <microhttpd.h>
#include <sys/socket.h>

static struct MHD_Daemon *server;

/* The gateway keeps its daemon to itself, but asks this of it as soon as it has one. */
const union MHD_DaemonInfo *__real_MHD_get_daemon_info(struct MHD_Daemon *, enum MHD_DaemonInfoType, ...);
const union MHD_DaemonInfo *__wrap_MHD_get_daemon_info(struct MHD_Daemon *asked, enum MHD_DaemonInfoType type,
                                                       ...)
{
    return __real_MHD_get_daemon_info(server = asked, type);
}

void client_start_server(void)
{
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    REQUIRE(channel_send(stage.supervised[ROLE_GATEWAY].channel,
                         &(Message){.type = MSG_LISTENER, .fds = {pair[0]}}));
    stage_settle();
}

Client client_open(void)
{
    int pair[2];
    struct sockaddr_storage address = {.ss_family = AF_UNIX};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    REQUIRE(MHD_add_connection(server, pair[1], (struct sockaddr *)&address, sizeof address.ss_family));
    return (Client){.fd = pair[0]};
}

bool text_holds(Str text, const char *part)
{
    return memmem(text.ptr, text.len, part, strlen(part));
}

void client_send(Client *client, Str bytes)
{
    buf_add(&client->sent, bytes);
    for (ssize_t sent; bytes.len && (sent = write(client->fd, bytes.ptr, bytes.len)) > 0;) {
        bytes = str_skip(bytes, (size_t)sent);
        if (bytes.len)
            stage_settle();
    }
}

void client_receive(Client *client)
{
    for (size_t before = SIZE_MAX; before != client->received.len;) {
        before = client->received.len;
        do
            stage_settle();
        while (puppets_kill(true));
        client->is_over |= buf_read_fd(&client->received, client->fd, PAYLOAD_MAX_BYTES) || errno != EAGAIN;
    }
}

typedef struct {
    int64_t status, length;
    Str media_type;
    bool has_policy, has_retry_after, has_challenge;
} Head;

static Str take_line(Str *stream)
{
    Str line = str_cut(stream, '\n');
    REQUIRE(str_ends(line, "\r"));
    for (size_t i = 0; i + 1 < line.len; i++)
        REQUIRE(line.ptr[i] >= ' ' && line.ptr[i] <= '~');
    return str_slice(line, 0, line.len - 1);
}

static Head take_head(Str *stream)
{
    Head head = {.length = -1};
    Str line = take_line(stream);
    REQUIRE(str_is(str_cut(&line, ' '), "HTTP/1.1") && str_to_int(str_cut(&line, ' '), &head.status));
    while ((line = take_line(stream)).len) {
        Str name = str_cut(&line, ':');
        REQUIRE(name.len && str_starts(line, " "));
        if (str_is(name, "Content-Length"))
            REQUIRE(head.length < 0 && str_to_int(str_trim(line), &head.length));
        if (str_is(name, "Content-Type"))
            head.media_type = str_trim(line);
        head.has_policy |= str_is(name, "Content-Security-Policy");
        head.has_retry_after |= str_is(name, "Retry-After");
        head.has_challenge |= str_is(name, "WWW-Authenticate");
    }
    return head;
}

static void check_reply(Head head, Str body)
{
    Error err;
    bool is_json = str_is(head.media_type, "application/json");
    REQUIRE(head.status >= 200 && head.status != 500 && head.status < 600);
    REQUIRE(head.has_retry_after == (head.status == 429 || head.status == 503));
    REQUIRE(head.has_challenge == (head.status == 401));
    REQUIRE(is_json || (head.has_policy && head.status == 200));
    REQUIRE(!is_json || !body.len || (str_starts(str_trim(body), "{") && json_check(body, &err)));
}

static size_t check_replies(Str stream, bool asked_head)
{
    size_t served = 0;
    while (stream.len) {
        Head head = take_head(&stream);
        if (head.status == MHD_HTTP_CONTINUE)
            continue;
        /* libmicrohttpd's own refusals end the connection. Before 1.0, some have their head twice. */
        if (!head.media_type.len && head.status >= 400)
            break;
        bool has_body = !asked_head || (stream.len && !str_starts(stream, "HTTP/1.1 "));
        REQUIRE(head.length > 0 && (!has_body || (size_t)head.length <= stream.len));
        Str body = str_slice(stream, 0, has_body ? (size_t)head.length : 0);
        check_reply(head, body);
        stream = str_skip(stream, body.len);
        served += head.status < 300;
    }
    return served;
}

size_t client_close(Client *client)
{
    size_t served = check_replies(buf_str(&client->received), text_holds(buf_str(&client->sent), "HEAD"));
    close_fd(&client->fd);
    buf_free(&client->sent);
    buf_free(&client->received);
    return served;
}
