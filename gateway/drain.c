/* Waiting for the last request. Runs in the gateway. The supervisor decides how long that may take. */
#include "gateway/drain.h"

#include "gateway/accounts.h"
#include "gateway/server.h"

enum { LOOK_AGAIN_MS = 5 };

static bool has_work(const Gateway *gateway)
{
    for (const Account *account = gateway->accounts; account->tenant; account++)
        if (account->jobs_held || account->lanes[0].running || account->lanes[0].waiting)
            return true;
    return !LIST_EMPTY(&gateway->sessions);
}

static void on_look(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Gateway *gateway = context;
    bool is_idle = server_is_quiet(gateway->server) && !has_work(gateway);
    if (is_idle)
        accounts_save_usage(gateway);
    struct timeval delay = timeval_of_ms(LOOK_AGAIN_MS);
    if (is_idle && STAILQ_EMPTY(&gateway->store.pending))
        channel_send(gateway->supervisor, &(Message){.type = MSG_DRAINED});
    else
        event_base_once(gateway->loop, -1, EV_TIMEOUT, on_look, gateway, &delay);
}

void drain_begin(Gateway *gateway)
{
    gateway->is_draining = true;
    server_stop_accepting(gateway->server);
    on_look(-1, 0, gateway);
}
