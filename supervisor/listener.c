/* Binding the listening socket. Runs in the supervisor, which never accepts on it. */
#include "supervisor/listener.h"

#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { INHERITED_FD = 3 }; /* sd_listen_fds(3) */

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    };
    socklen_t len;
} SocketAddress;

static SocketAddress parse(const char *text)
{
    SocketAddress address = {.local.sun_family = AF_UNIX, .len = sizeof address.local};
    if (str_starts(str_from(text), "unix:")) {
        Str path = str_skip(str_from(text), strlen("unix:"));
        if (path.len == 0 || !str_to_c(path, address.local.sun_path, sizeof address.local.sun_path))
            fatal("--listen: a socket's path must have from 1 to %zu bytes",
                  sizeof address.local.sun_path - 1);
        return address;
    }
    Str port;
    HostName host;
    int64_t number = 0;
    struct addrinfo *found = NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (!host_name_parse(host_split_port(str_from(text), &port), &host) || !str_to_int(port, &number) ||
        number < 0 || number > UINT16_MAX ||
        getaddrinfo(strcmp(host.text, "localhost") == 0 ? "127.0.0.1" : host.text, port.ptr, &hints,
                    &found) != 0)
        fatal("--listen: '%s' is not ADDRESS:PORT or unix:PATH", text);
    memcpy(&address.room, found->ai_addr, found->ai_addrlen);
    address.len = found->ai_addrlen;
    freeaddrinfo(found);
    return address;
}

static void require_local(const Config *config, const SocketAddress *bound)
{
    Address address;
    int port = 0;
    if (!config->has_tenants && address_from_socket(&bound->any, &address, &port) &&
        !address_is_loopback(address))
        fatal("--listen: without --tenants there are no tokens, so only a loopback address or a Unix socket "
              "will do");
}

/* A socket left by a supervisor that was killed: nobody answers on it. */
static void remove_if_stale(const SocketAddress *address)
{
    struct stat file;
    AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (lstat(address->local.sun_path, &file) == 0 && S_ISSOCK(file.st_mode) &&
        connect(probe, &address->any, address->len) < 0 && errno == ECONNREFUSED)
        unlink(address->local.sun_path);
}

static void bind_to(Listener *listener, const SocketAddress *address, const char *text)
{
    bool is_unix = address->any.sa_family == AF_UNIX;
    if (is_unix)
        remove_if_stale(address);
    listener->fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->fd < 0 || setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listener->fd, &address->any, address->len) < 0 || listen(listener->fd, SOMAXCONN) < 0)
        fatal("cannot listen on %s: %s", text, strerror(errno));
    if (is_unix)
        listener->unix_path = realpath(address->local.sun_path, NULL);
}

static char *record(Config *config, const SocketAddress *bound)
{
    Address address;
    int port = 0;
    if (!address_from_socket(&bound->any, &address, &port))
        return text_format("unix:%.*s", (int)sizeof bound->local.sun_path, bound->local.sun_path);
    char text[INET6_ADDRSTRLEN];
    address_format(address, text);
    json_object *described = document_set(config->settings, "listener", document_new());
    document_set_text(described, "address", str_from(text));
    document_set_int(described, "port", port);
    return text_format(strchr(text, ':') ? "[%s]:%d" : "%s:%d", text, port);
}

static bool has_option(int fd, int name, int wanted)
{
    int value = 0;
    return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) == 0 && value == wanted;
}

static bool was_passed_a_socket(void)
{
    int64_t pid = 0;
    if (!str_to_int(str_from(getenv("LISTEN_PID")), &pid) || pid != getpid())
        return false;
    if (!str_is(str_from(getenv("LISTEN_FDS")), "1") || !has_option(INHERITED_FD, SO_TYPE, SOCK_STREAM) ||
        !has_option(INHERITED_FD, SO_ACCEPTCONN, 1))
        fatal("the socket unit must have exactly one ListenStream=, and Accept=no; to replace its address, "
              "put an empty ListenStream= before yours");
    return true;
}

Listener listener_open(Config *config)
{
    Listener listener = {.fd = was_passed_a_socket() ? INHERITED_FD : -1};
    SocketAddress address = parse(config->listen);
    if (listener.fd < 0)
        require_local(config, &address);
    if (listener.fd < 0 && !config->check_only)
        bind_to(&listener, &address, config->listen);
    if (listener.fd >= 0) {
        address = (SocketAddress){.len = sizeof address.room};
        if (getsockname(listener.fd, &address.any, &address.len) < 0 ||
            fcntl(listener.fd, F_SETFL, O_NONBLOCK) < 0)
            fatal("cannot use the listening socket: %s", strerror(errno));
        require_local(config, &address);
    }
    if (listener.unix_path && config->has_tenants &&
        chmod(listener.unix_path, 0666) < 0) /* Tokens guard it. */
        fatal("cannot open up %s: %s", listener.unix_path, strerror(errno));
    listener.name = record(config, &address);
    return listener;
}

void listener_close(Listener *listener)
{
    close_fd(&listener->fd);
    if (listener->unix_path)
        unlink(listener->unix_path);
    free(listener->unix_path);
    listener->unix_path = NULL;
}
