/* Driving libcurl's multi interface. Runs in the broker. */
#include "broker/egress/egress.h"

#include "broker/egress/endpoints.h"

#include <errno.h>

enum { IDLE_MS = 30000, CONNECTIONS_KEPT = 64, LOOKUP_GIVES_UP_MS = 30000 };

#define TENANT_BUFFERS_MAX_BYTES (256 * MIB)

/* A socket that libcurl wants watched. */
typedef struct {
    Egress *egress;
    Outlet *outlet; /* NULL if it is no transfer's: libcurl 8 also watches connections that it is closing. */
    struct event *event;
    int readiness;
    Turn turn;
} Watch;

static Transfer *transfer_of(CURL *easy)
{
    char *transfer = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    return (Transfer *)transfer;
}

static void report_done(void *context)
{
    Transfer *transfer = context;
    transfer->done(transfer, transfer->result);
}

static void act(Egress *egress, curl_socket_t fd, int readiness)
{
    int count = 0;
    CURLMcode failure = curl_multi_socket_action(egress->multi, fd, readiness, &count);
    if (failure) /* No transfer can go on after this. A failure of just one comes as its message. */
        fatal("libcurl failed: %s", curl_multi_strerror(failure));
    for (const CURLMsg *message; (message = curl_multi_info_read(egress->multi, &count));) {
        Transfer *transfer = transfer_of(message->easy_handle);
        transfer->result = message->data.result;
        /* It goes first, to give its buffers back before others fill more. */
        transfer->turn = (Turn){.run = report_done, .context = transfer, .goes_first = true};
        turn_take(&transfer->outlet->turns, &transfer->turn);
    }
}

static void serve_socket(void *context)
{
    Watch *watch = context;
    event_add(watch->event, NULL);
    act(watch->egress, event_get_fd(watch->event), watch->readiness);
}

/* A few kilobytes can inflate to a whole response, and a tenant's hosts can send a thousand at once. */
static void on_socket(int fd, short events, void *context)
{
    (void)fd;
    Watch *watch = context;
    watch->readiness = (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0);
    if (watch->outlet && turns_are_paused(&watch->outlet->turns))
        event_del(watch->event);
    if (watch->outlet)
        turn_take(&watch->outlet->turns, &watch->turn);
    else
        serve_socket(watch);
}

static void on_timer(int fd, short events, void *egress)
{
    (void)fd, (void)events;
    act(egress, CURL_SOCKET_TIMEOUT, 0);
}

static Watch *watch_new(Egress *egress, const Transfer *transfer, curl_socket_t fd, int what)
{
    int events = EV_PERSIST | (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
    Watch *watch = must(malloc(sizeof *watch));
    *watch = (Watch){.egress = egress,
                     .outlet = transfer ? transfer->outlet : NULL,
                     .event = must(event_new(egress->loop, fd, (short)events, on_socket, watch)),
                     .turn = {.run = serve_socket, .context = watch}};
    event_add(watch->event, NULL);
    return watch;
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *assigned)
{
    Egress *egress = context;
    Watch *old = assigned;
    if (old) {
        turn_cancel(&old->turn);
        event_free(old->event);
        free(old);
    }
    curl_multi_assign(egress->multi, fd,
                      what == CURL_POLL_REMOVE ? NULL : watch_new(egress, transfer_of(easy), fd, what));
    return 0;
}

static int set_timer(CURLM *multi, long delay_ms, void *context)
{
    (void)multi;
    Egress *egress = context;
    if (delay_ms < 0)
        evtimer_del(egress->timer);
    else
        timer_start(egress->timer, delay_ms);
    return 0;
}

static void on_idle(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Outlet *outlet = context;
    if (curl_share_cleanup(outlet->share) == CURLSHE_OK) /* It refuses while a transfer uses it. */
        outlet->share = NULL;
}

static CURLSH *share_new(void)
{
    CURLSH *share = must(curl_share_init());
    if (curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT) ||
        curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS) ||
        curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION))
        fatal("libcurl cannot keep tenants' connections apart");
    return share;
}

bool egress_begin(Transfer *transfer)
{
    Outlet *outlet = transfer->outlet;
    if (!outlet->share)
        outlet->share = share_new();
    return curl_easy_setopt(transfer->easy, CURLOPT_SHARE, outlet->share) == CURLE_OK &&
           curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer) == CURLE_OK &&
           curl_multi_add_handle(outlet->egress->multi, transfer->easy) == CURLM_OK;
}

void egress_end(Transfer *transfer)
{
    if (!transfer->easy)
        return;
    turn_cancel(&transfer->turn);
    curl_multi_remove_handle(transfer->outlet->egress->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    transfer->easy = NULL;
    timer_start(transfer->outlet->idle_timer, IDLE_MS);
}

Outlet *egress_outlet(Egress *egress, const Tenant *tenant)
{
    return &egress->outlets[tenant - egress->settings->tenants];
}

/*
 * We can neither bind nor list interfaces, but the kernel takes this option only for an address that is the
 * machine's. Nothing is sent. If it cannot be told, it counts as ours.
 */
static bool is_own_ipv4(Address address)
{
    struct in_addr ipv4;
    if (!address_to_ipv4(address, &ipv4))
        return false;
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM, 0);
    return setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &ipv4, sizeof ipv4) == 0 || errno != EADDRNOTAVAIL;
}

/* In IPv6, a connection to one of the machine's addresses also comes from it. In IPv4 it need not. */
static bool is_this_machine(Address address, const Address *local)
{
    return address_is_loopback(address) || (local && address_equal(*local, address)) || is_own_ipv4(address);
}

/* Dialling the unspecified address reaches this machine. */
bool egress_is_listener(const Egress *egress, Address address, int port, const Address *local)
{
    return port == egress->listener_port &&
           (address_equal(address, egress->listener) || address_is_unspecified(address) ||
            (address_is_unspecified(egress->listener) && is_this_machine(address, local)));
}

int egress_take_lookup(Outlet *outlet)
{
    for (int slot = 0; slot < LOOKUPS_PER_TENANT; slot++) {
        if (outlet->lookup_busy_until_ms[slot] <= now_ms()) {
            outlet->lookup_busy_until_ms[slot] = now_ms() + LOOKUP_GIVES_UP_MS;
            return slot;
        }
    }
    return -1;
}

void egress_release_lookup(Outlet *outlet, int slot)
{
    outlet->lookup_busy_until_ms[slot] = 0;
}

static void open_outlets(Egress *egress, json_object *secrets)
{
    const Settings *settings = egress->settings;
    egress->outlets = must(calloc(settings->tenant_count + 1, sizeof(Outlet)));
    for (size_t i = 0; i < settings->tenant_count; i++) {
        Outlet *outlet = &egress->outlets[i];
        *outlet = (Outlet){.egress = egress,
                           .buffers = budget_of_bytes(TENANT_BUFFERS_MAX_BYTES),
                           .idle_timer = must(evtimer_new(egress->loop, on_idle, outlet))};
        turns_init(&outlet->turns, egress->loop);
        secrets_load(&outlet->secrets, json_object_object_get(secrets, settings->tenants[i].name));
        secrets_load(&outlet->secrets, json_object_object_get(secrets, ""));
    }
}

Egress *egress_new(struct event_base *loop, const Settings *settings)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        fatal("cannot start libcurl");
    json_object *own = settings_get(settings, "broker");
    json_object *listener = settings_get(settings, "listener");
    Egress *egress = must(malloc(sizeof *egress));
    *egress = (Egress){
        .loop = loop,
        .settings = settings,
        .multi = must(curl_multi_init()),
        .timer = must(evtimer_new(loop, on_timer, egress)),
        .ca_bundle = document_str(json_object_object_get(own, "ca_bundle")),
        .listener_port = json_object_get_int(json_object_object_get(listener, "port")),
    };
    if (listener &&
        !address_parse(document_str(json_object_object_get(listener, "address")), &egress->listener))
        fatal("the listener's address is unreadable");
    if (curl_multi_setopt(egress->multi, CURLMOPT_SOCKETFUNCTION, watch_socket) ||
        curl_multi_setopt(egress->multi, CURLMOPT_SOCKETDATA, egress) ||
        curl_multi_setopt(egress->multi, CURLMOPT_TIMERFUNCTION, set_timer) ||
        curl_multi_setopt(egress->multi, CURLMOPT_TIMERDATA, egress) ||
        curl_multi_setopt(egress->multi, CURLMOPT_MAXCONNECTS, (long)CONNECTIONS_KEPT))
        fatal("cannot set up libcurl");
    endpoints_prepare(settings);
    secrets_load(&egress->model_key, json_object_object_get(json_object_object_get(own, "llm"), "secrets"));
    open_outlets(egress, json_object_object_get(own, "secrets"));
    return egress;
}

void egress_free(Egress *egress)
{
    for (Outlet *outlet = egress->outlets; outlet->egress; outlet++) {
        if (outlet->share)
            curl_share_cleanup(outlet->share);
        event_free(outlet->idle_timer);
        turns_free(&outlet->turns);
        secrets_free(&outlet->secrets);
    }
    curl_multi_cleanup(egress->multi);
    event_free(egress->timer);
    secrets_free(&egress->model_key);
    free(egress->outlets);
    free(egress);
}
