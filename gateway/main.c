/*
 * ainl-gateway: speaks HTTP to clients and hands each request to a fresh worker. It can accept on the socket
 * that it is given, but it cannot connect to anything, open a file or start a process.
 */
#include "confine/confine.h"
#include "confine/filter.h"
#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/broker_link.h"
#include "gateway/drain.h"
#include "gateway/jobs.h"
#include "gateway/pool.h"
#include "gateway/server.h"
#include "gateway/ticker.h"
#include "messages/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>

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

static bool on_link(void *owner, Message *message)
{
    Gateway *gateway = owner;
    if (message->fds[0] < 0)
        fatal("out of descriptors");
    if (message->type == MSG_LISTENER)
        server_start(gateway, take_fd(&message->fds[0]));
    else if (message->head.number == ROLE_ZYGOTE)
        pool_add_zygote(gateway, take_fd(&message->fds[0]));
    else if (message->head.number == ROLE_STORE)
        store_client_link(&gateway->store, gateway->loop, take_fd(&message->fds[0]));
    else
        broker_link(gateway, take_fd(&message->fds[0]));
    jobs_resume(gateway);
    return true;
}

static bool on_memory(void *gateway, Message *message)
{
    ((Gateway *)gateway)->admission.near_memory_limit = message->head.number;
    admission_reconsider(gateway);
    return true;
}

static void take_settings(Gateway *gateway, Str text)
{
    Settings old = gateway->settings;
    gateway->settings = settings_parse(text);
    accounts_update(gateway);
    settings_free(&old);
}

static bool on_reload(void *gateway, Message *message)
{
    ((Gateway *)gateway)->reloads++;
    take_settings(gateway, message->body);
    admission_reconsider(gateway);
    jobs_resume(gateway);
    return true;
}

static bool on_drain(void *gateway, Message *message)
{
    (void)message;
    drain_begin(gateway);
    return true;
}

static void gateway_init(Gateway *gateway, Str settings)
{
    take_settings(gateway, settings);
    gateway->has_tokens = json_object_get_boolean(settings_get(&gateway->settings, "has_tokens"));
    gateway->has_store = json_object_get_boolean(settings_get(&gateway->settings, "has_store")) &&
                         !json_object_get_boolean(settings_get(&gateway->settings, "on_demand"));
    gateway->loop = must(event_base_new());
    gateway->buffers = gateway->stranger_buffers =
        budget_of_bytes(SIZE_MAX); /* exchange.c sets the limits. */
    gateway->metrics.started_ms = now_ms();
    store_client_init(&gateway->store);
    jobs_init(gateway);
    admission_init(gateway);
    pool_init(gateway);
    ticker_start(gateway);
}

int main(int argc, char **argv)
{
    static const Handler handlers[MSG_COUNT] = {
        [MSG_LINK] = {on_link},       [MSG_LISTENER] = {on_link}, [MSG_MEMORY] = {on_memory},
        [MSG_SETTINGS] = {on_reload}, [MSG_DRAIN] = {on_drain},   [MSG_PING] = {child_on_ping}};
    static Gateway gateway;
    Buf settings = {0};
    unsigned layers = child_begin(argc, argv, &settings);
    gateway_init(&gateway, buf_str(&settings));
    buf_free(&settings);

    confine_enter(&(Confinement){
        .layers = layers,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, gateway_rules, NULL}});
    gateway.supervisor = child_serve(gateway.loop, handlers, &gateway);
    return event_base_dispatch(gateway.loop);
}
