/*
 * Without tenants there is no token, and being on this machine is the credential. So nothing may borrow that
 * position: not a reverse proxy, and not a web page in the user's browser. Runs in the gateway.
 */
#include "gateway/access.h"

static bool is_proxied(const Exchange *exchange)
{
    static const char *const headers[] = {"Forwarded",         "X-Forwarded-For", "X-Forwarded-Host",
                                          "X-Forwarded-Proto", "X-Real-IP",       "Via"};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (exchange_header(exchange, headers[i]))
            return true;
    return false;
}

/* A page whose name was rebound to 127.0.0.1 still sends its own name. */
static bool names_this_machine(const char *host_header)
{
    Str port;
    HostName host;
    Address address;
    return host_name_parse(host_split_port(str_from(host_header), &port), &host) &&
           (strcmp(host.text, "localhost") == 0 ||
            (address_parse(str_from(host.text), &address) && address_is_loopback(address)));
}

static bool is_cross_origin(const Exchange *exchange, const char *host)
{
    const char *origin = exchange_header(exchange, "Origin");
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    if (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0)
        return true;
    return origin && !(host && str_starts(str_from(origin), "http://") &&
                       strcasecmp(origin + strlen("http://"), host) == 0);
}

Refusal access_check(Exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");
    bool over_tcp = settings_get(&exchange->gateway->settings, "listener") != NULL;
    if (is_proxied(exchange))
        return (Refusal){403, "PROXIED_REQUEST",
                         "This service has no tokens, so it refuses requests through a proxy"};
    if (over_tcp && host && !names_this_machine(host))
        return (Refusal){403, "FOREIGN_HOST",
                         "This service has no tokens, so the Host header must name this machine"};
    if (is_cross_origin(exchange, host))
        return (Refusal){403, "CROSS_ORIGIN",
                         "This service has no tokens, so it refuses requests from other sites' pages"};
    exchange->account = &exchange->gateway->accounts[0];
    return (Refusal){0};
}
