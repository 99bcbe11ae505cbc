/* Classifying addresses, after the IANA special-purpose registries. The addresses come from untrusted DNS. */
#include "policy/address.h"

#include <arpa/inet.h>

#define IPV4(a, b, c, d, bits)                                                                               \
    {                                                                                                        \
        {{[10] = 0xFF, 0xFF, a, b, c, d}}, 96 + (bits)                                                       \
    }

static const Network all_ipv4 = IPV4(0, 0, 0, 0, 0);
static const Network global_ipv6 = {{{0x20}}, 3};

static const Network not_public[] = {
    IPV4(0, 0, 0, 0, 8),              /* This network */
    IPV4(10, 0, 0, 0, 8),             /* Private */
    IPV4(100, 64, 0, 0, 10),          /* Carrier-grade NAT */
    IPV4(127, 0, 0, 0, 8),            /* Loopback */
    IPV4(168, 63, 129, 16, 32),       /* Azure's host agent, which sits in public space */
    IPV4(169, 254, 0, 0, 16),         /* Link-local, and cloud metadata */
    IPV4(172, 16, 0, 0, 12),          /* Private */
    IPV4(192, 0, 0, 0, 24),           /* Protocol assignments */
    IPV4(192, 0, 2, 0, 24),           /* Documentation */
    IPV4(192, 88, 99, 0, 24),         /* 6to4 relays */
    IPV4(192, 168, 0, 0, 16),         /* Private */
    IPV4(198, 18, 0, 0, 15),          /* Benchmarking */
    IPV4(198, 51, 100, 0, 24),        /* Documentation */
    IPV4(203, 0, 113, 0, 24),         /* Documentation */
    IPV4(224, 0, 0, 0, 3),            /* Multicast, reserved and broadcast */
    {{{0x20, 0x01}}, 23},             /* Protocol assignments, Teredo among them */
    {{{0x20, 0x01, 0x0D, 0xB8}}, 32}, /* Documentation */
    {{{0x3F, 0xFF}}, 20},             /* Documentation */
};

static const struct {
    Network network;
    size_t ipv4_offset;
} wrappers[] = {
    {{{{0}}, 96}, 12},                      /* IPv4-compatible */
    {{{{0x00, 0x64, 0xFF, 0x9B}}, 96}, 12}, /* NAT64 */
    {{{{0x20, 0x02}}, 16}, 2},              /* 6to4 */
};

static Address from_ipv4(const void *four_bytes)
{
    Address address = all_ipv4.base;
    memcpy(address.bytes + 12, four_bytes, 4);
    return address;
}

bool address_parse(Str text, Address *address)
{
    bool bracketed = str_starts(text, "[") && str_ends(text, "]");
    char terminated[INET6_ADDRSTRLEN];
    struct in_addr ipv4;
    if (!str_to_c(bracketed ? str_slice(text, 1, text.len - 1) : text, terminated, sizeof terminated))
        return false;
    if (bracketed || inet_pton(AF_INET, terminated, &ipv4) != 1)
        return inet_pton(AF_INET6, terminated, address->bytes) == 1;
    *address = from_ipv4(&ipv4);
    return true;
}

bool address_from_socket(const struct sockaddr *socket, Address *address, int *port)
{
    if (socket->sa_family == AF_INET) {
        const struct sockaddr_in *ipv4 = (const void *)socket;
        *address = from_ipv4(&ipv4->sin_addr);
        *port = ntohs(ipv4->sin_port);
    } else if (socket->sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = (const void *)socket;
        memcpy(address->bytes, &ipv6->sin6_addr, sizeof address->bytes);
        *port = ntohs(ipv6->sin6_port);
    }
    return socket->sa_family == AF_INET || socket->sa_family == AF_INET6;
}

bool address_to_ipv4(Address address, struct in_addr *ipv4)
{
    memcpy(ipv4, address.bytes + 12, sizeof *ipv4);
    return network_contains(all_ipv4, address);
}

void address_format(Address address, char text[INET6_ADDRSTRLEN])
{
    bool ipv4 = network_contains(all_ipv4, address);
    inet_ntop(ipv4 ? AF_INET : AF_INET6, address.bytes + (ipv4 ? 12 : 0), text, INET6_ADDRSTRLEN);
}

bool address_equal(Address a, Address b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

bool address_is_loopback(Address address)
{
    return network_contains((Network)IPV4(127, 0, 0, 0, 8), address) ||
           address_equal(address, (Address){{[15] = 1}});
}

bool address_is_unspecified(Address address)
{
    return address_equal(address, all_ipv4.base) || address_equal(address, (Address){{0}});
}

bool address_is_public(Address address)
{
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (network_contains(wrappers[i].network, address))
            address = from_ipv4(address.bytes + wrappers[i].ipv4_offset);
    for (size_t i = 0; i < COUNT_OF(not_public); i++)
        if (network_contains(not_public[i], address))
            return false;
    return network_contains(all_ipv4, address) || network_contains(global_ipv6, address);
}

bool network_parse(Str text, Network *network, Error *err)
{
    Str prefix = text;
    Str base = str_cut(&prefix, '/');
    int64_t width = base.len && memchr(base.ptr, ':', base.len) ? 128 : 32;
    int64_t bits = width;
    if (!address_parse(base, &network->base) || (base.len < text.len && !str_to_int(prefix, &bits)) ||
        bits < 0 || bits > width)
        return error_set(err, ERR_CONFIG, "'%.*s' is not a network such as 10.0.0.0/8", STR_ARG(text));
    network->prefix_bits = (unsigned)(128 - width + bits);
    return true;
}

bool network_contains(Network network, Address address)
{
    size_t whole = network.prefix_bits / 8;
    unsigned rest = network.prefix_bits % 8;
    return memcmp(network.base.bytes, address.bytes, whole) == 0 &&
           (rest == 0 || (network.base.bytes[whole] ^ address.bytes[whole]) >> (8 - rest) == 0);
}
