/*
 * Talking to our own gateway without libcurl. In HTTP/1.0 the body is all that follows the head, up to the
 * close, so no header is parsed. A body that was cut short fails later, as JSON.
 */
#include "cli/service/local_client.h"

#include "cli/service/local_process.h"
#include "messages/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define STATUS_PREFIX "HTTP/1.x "
#define HEAD_END "\r\n\r\n"

/* A failure is left for the read to find, since a refusal can come before the request has all gone. */
static void send_all(int connection, Str bytes)
{
    while (bytes.len) {
        ssize_t sent = send(connection, bytes.ptr, bytes.len, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        bytes = str_skip(bytes, (size_t)max_i64(sent, 0));
    }
}

static void send_request(int connection, Request request)
{
    AUTO_BUF Buf head = {0};
    buf_printf(&head, "%s %s HTTP/1.0\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %zu",
               request.method, request.path, request.is_text ? "text/plain" : "application/json",
               request.body.len);
    for (const char *const *header = request.headers; header && *header; header++)
        buf_printf(&head, "\r\n%s", *header);
    buf_add_c(&head, HEAD_END);
    send_all(connection, buf_str(&head));
    send_all(connection, request.body);
}

static bool drop_head(Response *response)
{
    Str all = buf_str(&response->body);
    const char *end = memmem(all.ptr, all.len, HEAD_END, strlen(HEAD_END));
    int64_t status = 0;
    if (!end || !str_to_int(str_slice(str_skip(all, strlen(STATUS_PREFIX)), 0, 3), &status))
        return false;
    Str body = str_skip(all, (size_t)(end - all.ptr) + strlen(HEAD_END));
    memmove(response->body.ptr, body.ptr, body.len);
    response->body.len = body.len;
    response->status = status;
    return true;
}

bool local_client_send(int handle, Request request, Response *response, Error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0) {
        send_request(connection, request);
        if (!buf_read_fd(&response->body, connection, PAYLOAD_MAX_BYTES) && errno == EFBIG)
            return error_set(err, ERR_SERVICE, "the answer is larger than %zu MiB", PAYLOAD_MAX_BYTES / MIB);
    }
    if (drop_head(response)) {
        local_process_relay_log();
        return true;
    }
    error_set(err, ERR_SERVICE, "ainl-supervisor ended without answering");
    local_process_explain(err);
    return false;
}
