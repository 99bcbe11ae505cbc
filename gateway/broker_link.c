/* Opening broker sessions. Runs in the gateway. The broker sends nothing back on this socket. */
#include "gateway/broker_link.h"

#include <stdio.h>
#include <sys/socket.h>

static void on_closed(void *gateway, bool misbehaved)
{
    (void)misbehaved;
    ((Gateway *)gateway)->broker = NULL;
}

void broker_link(Gateway *gateway, int fd)
{
    static const Handler none[MSG_COUNT];
    static const Peer peer = {none, on_closed};
    channel_close(&gateway->broker);
    gateway->broker = channel_open(gateway->loop, fd, &peer, gateway);
}

int broker_open_session(Gateway *gateway, const Tenant *tenant, const Uuid *trace_id, int64_t started_us,
                        const Narrowing *narrowing, Str hosts)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return -1;
    Message message = {.type = MSG_SESSION,
                       .head.session = {.started_us = started_us, .narrowing = *narrowing},
                       .body = hosts,
                       .fds = {pair[1]}};
    snprintf(message.head.session.tenant, sizeof message.head.session.tenant, "%s", tenant->name);
    memcpy(message.head.session.trace_id, trace_id->text, sizeof trace_id->text);
    channel_send(gateway->broker, &message);
    close(pair[1]);
    return pair[0];
}

Grant broker_usable_grant(const Gateway *gateway, const Tenant *tenant)
{
    Grant grant = tenant->grant;
    if (hosts_empty(&tenant->hosts))
        grant.enabled &= ~catalog_bit(catalog_at(ADAPTER_HTTP));
    if (!json_object_get_boolean(settings_get(&gateway->settings, "has_runner")))
        grant.enabled &= ~catalog_bit(catalog_at(ADAPTER_PTC_RUNNER));
    return grant;
}
