/* Host allowlists. Entries and URLs are brought to one spelling, by one function, before they are compared.
 */
#pragma once

#include "lib/buf.h"
#include "policy/address.h"

/* Lower case, no final dot, no brackets; an address in its canonical text. */
typedef struct {
    char text[254];
    bool is_address;
} HostName;

/* False for anything but an ASCII DNS name or an address, so for zone ids and unusual numeric forms too. */
MUST_USE bool host_name_parse(Str text, HostName *name);

enum { PORT_WEB = -1, PORT_ANY = -2 }; /* PORT_WEB is 80 and 443. */

/* Splits "host", "host:port" or "[v6]:port". `*port` is empty if there is none. */
Str host_split_port(Str text, Str *port);

typedef struct {
    Buf rules;
} HostList;

/* Adds "name", "*.name" or an address, each with an optional ":port" or ":*". `portless` is what none means.
 */
MUST_USE bool hosts_add(HostList *list, Str entry, int portless, Error *err);

/* "*.name" matches whole labels below that name, and never the name itself or an address. `port` may be
 * PORT_ANY. */
bool hosts_allow(const HostList *list, const HostName *host, int port);

static inline bool hosts_empty(const HostList *list)
{
    return list->rules.len == 0;
}

/* Whether a listed host may be dialled at the address it resolved to. `networks` is an array of Network. */
bool host_may_resolve_to(const HostName *host, Address address, const Buf *networks);
