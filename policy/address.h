/* IP addresses: which are public, and which a tenant may dial. Pure functions over bytes. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

#include <netinet/in.h>

/* IPv4 is kept in its IPv6-mapped form, so one comparison serves both. */
typedef struct {
    uint8_t bytes[16];
} Address;

typedef struct {
    Address base;
    unsigned prefix_bits; /* Of the 128. */
} Network;

/* Dotted-quad IPv4, or IPv6 with or without brackets. */
MUST_USE bool address_parse(Str text, Address *address);
MUST_USE bool address_from_socket(const struct sockaddr *socket, Address *address, int *port);

/* False for an IPv6 address. */
MUST_USE bool address_to_ipv4(Address address, struct in_addr *ipv4);

/* Canonical text, without brackets. */
void address_format(Address address, char text[INET6_ADDRSTRLEN]);

bool address_equal(Address a, Address b);
bool address_is_loopback(Address address);
bool address_is_unspecified(Address address);

/* Globally routable unicast. An IPv4 address wrapped in IPv6 (compatible, NAT64, 6to4) is judged as itself.
 */
bool address_is_public(Address address);

/* "10.0.0.0/8", "fd00::/8", or one address. */
MUST_USE bool network_parse(Str text, Network *network, Error *err);
bool network_contains(Network network, Address address);
