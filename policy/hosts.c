/* Matching hosts against allowlists. Pure functions; hosts and a request's entries are the tenant's. */
#include "policy/hosts.h"

#include <ctype.h>

typedef struct {
    HostName name;
    bool subdomains;
    int port;
} HostRule;

static bool is_number(const char *label)
{
    bool hex = strncmp(label, "0x", 2) == 0;
    const char *digits = hex ? label + 2 : label;
    return digits[strspn(digits, hex ? "0123456789abcdef" : "0123456789")] == '\0';
}

/* A resolver reads a name whose last label is a number, such as 0x7f.1, as an address. */
static bool is_dns_name(const char *label)
{
    for (;;) {
        size_t len = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (len == 0 || len > 63)
            return false;
        if (label[len] != '.')
            return label[len] == '\0' && !is_number(label);
        label += len + 1;
    }
}

bool host_name_parse(Str text, HostName *name)
{
    Address address;
    name->is_address = address_parse(text, &address);
    if (name->is_address) {
        address_format(address, name->text);
        return true;
    }
    if (!str_to_c(str_slice(text, 0, text.len - str_ends(text, ".")), name->text, sizeof name->text))
        return false;
    for (char *c = name->text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return is_dns_name(name->text);
}

Str host_split_port(Str text, Str *port)
{
    const char *colon = text.len ? memrchr(text.ptr, ':', text.len) : NULL;
    Str host = str_slice(text, 0, colon ? (size_t)(colon - text.ptr) : text.len);
    bool bare_ipv6 = colon && memchr(host.ptr, ':', host.len) && !str_ends(host, "]");
    *port = bare_ipv6 ? STR("") : str_skip(text, host.len + 1);
    return port->len ? host : text;
}

static bool parse_rule(Str entry, int portless, HostRule *rule)
{
    Str port;
    Str host = host_split_port(entry, &port);
    int64_t number = port.len ? PORT_ANY : portless;
    if (port.len && !str_is(port, "*") && (!str_to_int(port, &number) || number < 1 || number > UINT16_MAX))
        return false;
    rule->port = (int)number;
    rule->subdomains = str_starts(host, "*.");
    return host_name_parse(str_skip(host, rule->subdomains ? 2 : 0), &rule->name) &&
           !(rule->subdomains && rule->name.is_address);
}

bool hosts_add(HostList *list, Str entry, int portless, Error *err)
{
    HostRule rule = {0};
    if (!parse_rule(entry, portless, &rule))
        return error_set(err, ERR_BAD_REQUEST,
                         "'%.*s' is not a host such as api.example.com, *.example.com or 127.0.0.1:8080",
                         STR_ARG(entry));
    buf_add_bytes(&list->rules, &rule, sizeof rule);
    return !list->rules.failed || error_set(err, ERR_INTERNAL, "out of memory");
}

static bool rule_matches(const HostRule *rule, const HostName *host, int port)
{
    bool port_listed = rule->port == PORT_WEB ? port == 80 || port == 443 : rule->port == port;
    if (!port_listed && rule->port != PORT_ANY && port != PORT_ANY)
        return false;
    if (!rule->subdomains)
        return strcmp(rule->name.text, host->text) == 0;
    Str name = str_from(host->text);
    size_t suffix_len = strlen(rule->name.text);
    return !host->is_address && name.len > suffix_len && str_ends(name, rule->name.text) &&
           name.ptr[name.len - suffix_len - 1] == '.';
}

bool hosts_allow(const HostList *list, const HostName *host, int port)
{
    const HostRule *rules = (const HostRule *)list->rules.ptr;
    for (size_t i = 0; i < list->rules.len / sizeof *rules; i++)
        if (rule_matches(&rules[i], host, port))
            return true;
    return false;
}

bool host_may_resolve_to(const HostName *host, Address address, const Buf *networks)
{
    Address literal;
    if (host->is_address)
        return address_parse(str_from(host->text), &literal) && address_equal(literal, address);
    if (strcmp(host->text, "localhost") == 0)
        return address_is_loopback(address);
    const Network *allowed = (const Network *)networks->ptr;
    for (size_t i = 0; i < networks->len / sizeof *allowed; i++)
        if (network_contains(allowed[i], address))
            return true;
    return address_is_public(address);
}
