/*
 * Confining ainl-store-postgresql (database_start is declared in database.h) to the way that its URL names: a
 * socket's folder, or TCP to the server's port with the resolver's and the TLS library's files. It cannot
 * listen, write a file or start a process.
 */
#include "broker/store/postgresql/link.h"

#include "confine/confine.h"
#include "confine/filter.h"
#include "lib/document.h"

#include <sys/mman.h>
#include <sys/socket.h>

enum { SERVERS_MAX = 8, DEFAULT_PORT = 5432 };

typedef struct {
    const char *folders[SERVERS_MAX + 1];
    uint16_t ports[SERVERS_MAX + 1];
    bool uses_tcp;
} Servers;

static const SyscallRule client_rules[] = {
    ALLOW(connect),
    ALLOW(getsockname),
    ALLOW(getsockopt),
    ALLOW(setsockopt),
    ALLOW(sendto),
    ALLOW(recvfrom),
    ALLOW(poll),
    ALLOW(ppoll),
    ALLOW(rt_sigprocmask),
    ALLOW(rt_sigpending),
    ALLOW(rt_sigtimedwait),
    ALLOW(getpid),
    ALLOW(getuid),
    ALLOW(geteuid),
    ALLOW(getgid),
    ALLOW(getegid),
    ALLOW(sysinfo),
    ALLOW(time),
    REFUSE_IF(mmap, EACCES, ARG_MASKED(2, PROT_EXEC, PROT_EXEC)), /* No name-service module loads. */
    REFUSE_IF(mmap, EACCES, ARG_MASKED(2, PROT_EXEC, 0), ARG_MASKED(3, MAP_ANONYMOUS, 0)),
    {0},
};

static const SyscallRule socket_rules[] = {ALLOW_IF(socket, ARG_IS(0, AF_UNIX)), {0}};

/* One port may stand for every host, and an empty one is the default. */
static void read_ports(Str list, Servers *servers)
{
    size_t count = 0;
    for (bool more = true; more; count++) {
        more = memchr(list.ptr, ',', list.len);
        Str text = str_cut(&list, ',');
        int64_t port = DEFAULT_PORT;
        if (count == SERVERS_MAX || (text.len && !str_to_int(text, &port)) || port < 1 || port > UINT16_MAX)
            fatal("--store: the URL may have %d ports, each from 1 to 65535", SERVERS_MAX);
        servers->ports[count] = (uint16_t)port;
    }
}

static void read_hosts(Str list, Servers *servers)
{
    servers->uses_tcp |= !str_starts(list, "/");
    for (size_t count = 0; list.len; count++) {
        Str host = str_cut(&list, ',');
        if (count == SERVERS_MAX || str_starts(host, "/") == servers->uses_tcp)
            fatal("--store: the URL may have %d hosts, which are all sockets or all TCP", SERVERS_MAX);
        if (!servers->uses_tcp)
            servers->folders[count] = must(strndup(host.ptr, host.len));
    }
}

/* libpq's own complaint about a URL would quote it. */
static Servers servers_of(const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    if (!options || !link_option(options, "user").len || !link_option(options, "host").len)
        fatal("--store needs a URL with a user and a host: postgresql://USER@HOST/DATABASE, or "
              "postgresql://USER@/DATABASE?host=/SOCKET/FOLDER");
    Servers servers = {0};
    read_hosts(link_option(options, "host"), &servers);
    read_ports(link_option(options, "port"), &servers);
    PQconninfoFree(options);
    return servers;
}

Database *database_start(unsigned layers, Str settings)
{
    static Servers servers;
    Error err;
    AUTO_JSON json_object *document = document_parse(settings, &err);
    if (!document)
        fatal("%s", err.message);
    Str url = document_str(document_get(document, STR("store_url")));
    servers = servers_of(url.ptr);
    confine_enter(&(Confinement){
        .layers = layers,
        .files.readable = servers.uses_tcp ? confine_network_folders : servers.folders,
        .connects = servers.uses_tcp,
        .ports = servers.ports,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, filter_file_reading, client_rules,
                                            servers.uses_tcp ? filter_internet : socket_rules, NULL},
    });
    Database *database = postgresql_open(url, document_str(document_get(document, STR("store_password"))));
    database_migrate(database);
    return database;
}
