/*
 * Authentication. Runs in the gateway. With tenants, a bearer token names one. Without them, being on this
 * machine is the credential, so nothing may borrow that position: not a reverse proxy, and not a page in a
 * browser.
 */
#include "gateway/access.h"

#include "gateway/accounts.h"
#include "lib/digest.h"

const Refusal access_denied = {401, "UNAUTHORIZED",
                               "This needs a valid token, in an Authorization: Bearer header"};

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

static Refusal check_is_local(const Exchange *exchange)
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
    return (Refusal){0};
}

static Str bearer_token(const Exchange *exchange)
{
    Str value = str_from(exchange_header(exchange, "Authorization"));
    return str_is_nocase(str_cut(&value, ' '), "Bearer") ? str_trim(value) : STR("");
}

Str access_token(const Exchange *exchange)
{
    return bearer_token(exchange).len ? bearer_token(exchange)
                                      : str_from(exchange_argument(exchange, "token"));
}

static bool is_operator(const Exchange *exchange)
{
    json_object *digests = settings_get(&exchange->gateway->settings, "operator_tokens");
    Sha256 digest = sha256_of(bearer_token(exchange), STR(""));
    for (size_t i = 0; bearer_token(exchange).len && i < json_object_array_length(digests); i++)
        if (str_is_nocase(document_str(json_object_array_get_idx(digests, i)), digest.hex))
            return true;
    return false;
}

Refusal access_check(Exchange *exchange, Audience audience)
{
    Gateway *gateway = exchange->gateway;
    exchange->has_workflow_token =
        audience == FOR_TENANT_OR_WORKFLOW && str_starts(access_token(exchange), WORKFLOW_TOKEN_PREFIX);
    exchange->account = NULL;
    if (!gateway->has_tokens) {
        exchange->account = &gateway->accounts[0];
        return check_is_local(exchange);
    }
    if (audience == FOR_ANYONE || exchange->has_workflow_token)
        return (Refusal){0};
    if (audience == FOR_OPERATOR)
        return is_operator(exchange) ? (Refusal){0}
                                     : (Refusal){401, access_denied.code,
                                                 "This needs an operator's token (operator_token_sha256)"};
    exchange->account = account_by_token(gateway, bearer_token(exchange));
    return exchange->account ? (Refusal){0} : access_denied;
}
