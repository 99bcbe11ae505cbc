/*
 * ainl-gateway: speaks HTTP to clients and hands each request to a fresh worker. It can accept on the socket
 * that it is given, but it cannot connect to anything, open a file or start a process.
 */
#include "confine/confine.h"
#include "confine/filter.h"
#include "gateway/broker_link.h"
#include "gateway/pool.h"
#include "gateway/server.h"
#include "messages/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define BUFFERS_MAX_BYTES (512 * MIB)

static const SyscallRule gateway_rules[] = {
    ALLOW(accept4),
    ALLOW(recvfrom),
    ALLOW(sendto),
    ALLOW(setsockopt),
    ALLOW(getsockopt),
    ALLOW(getsockname),
    ALLOW_IF(socketpair, ARG_IS(0, AF_UNIX), ARG_IS(1, SOCK_STREAM)),
    ALLOW(epoll_create1),
    ALLOW(eventfd2),
    ALLOW(time),
    ALLOW_IF(prlimit64, ARG_IS(0, 0), ARG_IS(1, RLIMIT_NOFILE)),
    REFUSE(openat, EACCES), /* glibc looks for a time zone when the Date header is first made. */
    REFUSE(newfstatat, EACCES),
    {0},
};

static bool on_link(void *gateway, Message *message)
{
    if (message->fds[0] < 0)
        fatal("out of descriptors");
    if (message->type == MSG_LISTENER)
        server_start(gateway, take_fd(&message->fds[0]));
    else if (message->head.number == ROLE_ZYGOTE)
        pool_add_zygote(gateway, take_fd(&message->fds[0]));
    else
        broker_link(gateway, take_fd(&message->fds[0]));
    return true;
}

static void open_accounts(Gateway *gateway)
{
    gateway->accounts = must(calloc(gateway->settings.tenant_count + 1, sizeof(Account)));
    for (size_t i = 0; i < gateway->settings.tenant_count; i++) {
        Account *account = &gateway->accounts[i];
        account->tenant = &gateway->settings.tenants[i];
        account->env = document_text(account->tenant->env);
        TAILQ_INIT(&account->queue);
    }
}

int main(int argc, char **argv)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_LINK] = {on_link}, [MSG_LISTENER] = {on_link}};
    static const Peer supervisor = {handlers, child_on_orphaned};
    static Gateway gateway;

    Buf settings = {0};
    unsigned layers = child_begin(argc, argv, &settings);
    gateway.settings = settings_parse(buf_str(&settings));
    buf_free(&settings);
    gateway.loop = must(event_base_new());
    gateway.buffers = budget_of_bytes(BUFFERS_MAX_BYTES);
    gateway.max_workers = json_object_get_int64(settings_get(&gateway.settings, "max_workers"));
    TAILQ_INIT(&gateway.turns);
    open_accounts(&gateway);
    pool_init(&gateway);

    confine_enter(&(Confinement){
        .layers = layers,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, gateway_rules, NULL}});
    child_ready();
    gateway.supervisor = channel_open(gateway.loop, CONTROL_FD, &supervisor, &gateway);
    return event_base_dispatch(gateway.loop);
}
