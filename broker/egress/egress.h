/* libcurl on our event loop, and what each tenant has of it: time, connections, lookups, buffers, secrets. */
#pragma once

#include "broker/egress/secrets.h"
#include "messages/settings.h"
#include "messages/turns.h"

enum { LOOKUPS_PER_TENANT = 16 };

/* One tenant's. Nothing in it is shared with another. */
typedef struct {
    struct Egress *egress;
    Secrets secrets;
    Budget buffers;
    Turns turns;
    CURLSH *share; /* Connections, DNS and TLS sessions. NULL while the tenant is idle. */
    struct event *idle_timer;
    int64_t lookup_busy_until_ms[LOOKUPS_PER_TENANT];
} Outlet;

typedef struct Egress {
    struct event_base *loop;
    const Settings *settings;
    CURLM *multi;
    struct event *timer;
    Outlet *outlets; /* In the order of settings->tenants. */
    Secrets model_key;
    Str ca_bundle; /* The operator's, or empty for the system's. */
    Address listener;
    int listener_port; /* Zero for a Unix socket. */
} Egress;

/* Also checks the URLs that the operator named. Fatal on a mistake. */
Egress *egress_new(struct event_base *loop, const Settings *settings);

/* Only when no transfer is left. */
void egress_free(Egress *egress);

Outlet *egress_outlet(Egress *egress, const Tenant *tenant);

typedef struct Transfer {
    CURL *easy;
    Outlet *outlet;
    void (*done)(struct Transfer *transfer, CURLcode result);
    CURLcode result; /* While `done` waits for its turn. */
    Turn turn;
} Transfer;

/* Starts a transfer whose options are set. Whatever happens, egress_end must follow. */
MUST_USE bool egress_begin(Transfer *transfer);
void egress_end(Transfer *transfer);

/* `local` is our end of the connection, or NULL before there is one. */
bool egress_is_listener(const Egress *egress, Address address, int port, const Address *local);

/*
 * A resolver thread cannot be stopped, so a tenant has only so many. Returns a slot, or -1 if all are busy.
 * A slot that is never released frees itself when its thread must have given up.
 */
int egress_take_lookup(Outlet *outlet);
void egress_release_lookup(Outlet *outlet, int slot);
