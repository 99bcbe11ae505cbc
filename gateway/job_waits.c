/* Callers who wait for jobs. Runs in the gateway, and names only the caller's tenant to the store. */
#include "gateway/job_waits.h"

#include "gateway/store_link.h"
#include "lib/uuid.h"

enum {
    WAIT_MAX_S = 60,
    WAITERS_MAX = 1024,   /* For each tenant, so that none takes up all the connections. */
    LOOK_AGAIN_MS = 2000, /* In case the news of a job's end is lost. */
};

/* A caller who is waiting for a job to end. */
typedef struct Waiter {
    LIST_ENTRY(Waiter) link;
    Exchange *exchange;
    Account *account;
    Uuid id;
    int64_t until_ms;
    bool cancels;
    struct event *timer; /* Not pending while the store is being asked. */
} Waiter;

static void waiter_free(Waiter *waiter)
{
    waiter->account->waiters--;
    LIST_REMOVE(waiter, link);
    event_free(waiter->timer);
    free(waiter);
}

static void on_job(void *context, CallStatus status, Str job)
{
    Waiter *waiter = context;
    Exchange *exchange = waiter->exchange;
    bool is_unfinished = status == CALL_OK && !str_starts(job, "{\"status\":\"done\"");
    if (is_unfinished && now_ms() < waiter->until_ms && !exchange->gateway->is_draining) {
        timer_start(waiter->timer, min_i64(waiter->until_ms - now_ms(), LOOK_AGAIN_MS));
        return;
    }
    bool is_pending_cancel = waiter->cancels && is_unfinished;
    waiter_free(waiter);
    if (is_pending_cancel)
        exchange_reply(exchange, 202, job);
    else
        exchange_relay(exchange, status, job);
}

/* News comes in order with answers, so an end that this look misses is followed by a wake. */
static void look(Waiter *waiter, StoreOperation operation)
{
    if (!exchange_ask(waiter->exchange, operation, FIELDS(FIELD_TEXT(str_from(waiter->id.text))), on_job,
                      waiter))
        waiter_free(waiter);
}

static void on_time_to_look(int fd, short events, void *waiter)
{
    (void)fd, (void)events;
    look(waiter, STORE_JOB_GET);
}

void job_waiters_wake(Gateway *gateway, Str id)
{
    Waiter *waiter = NULL;
    LIST_FOREACH (waiter, &gateway->waiters[str_hash(id) % WAITER_BUCKETS], link)
        if (str_is(id, waiter->id.text) && evtimer_pending(waiter->timer, NULL))
            timer_start(waiter->timer, 0);
}

static void wait_for(Exchange *exchange, Str id, int64_t wait_ms, bool cancels)
{
    Uuid known = {0};
    if (!str_to_c(id, known.text, sizeof known.text)) {
        exchange_refuse_for(exchange, CALL_NOT_FOUND, STR("job not found"));
        return;
    }
    if (wait_ms && exchange->account->waiters >= WAITERS_MAX) {
        exchange_refuse(exchange, (Refusal){429, "TOO_MANY_WAITERS",
                                            "Too many of this tenant's requests are waiting for jobs"});
        return;
    }
    exchange->account->waiters++;
    Waiter *waiter = must(malloc(sizeof *waiter));
    *waiter = (Waiter){.exchange = exchange,
                       .account = exchange->account,
                       .id = known,
                       .until_ms = now_ms() + wait_ms,
                       .cancels = cancels,
                       .timer = must(evtimer_new(exchange->gateway->loop, on_time_to_look, waiter))};
    LIST_INSERT_HEAD(&exchange->gateway->waiters[str_hash(id) % WAITER_BUCKETS], waiter, link);
    look(waiter, cancels ? STORE_JOB_CANCEL : STORE_JOB_GET);
}

void job_route_result(Exchange *exchange, Str id)
{
    const char *wait = exchange_argument(exchange, "wait");
    char *end = NULL;
    double wait_s = wait ? strtod(wait, &end) : 0;
    if (wait && (end == wait || *end || !(wait_s >= 0)))
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "wait is a number of seconds"});
    else
        wait_for(exchange, id, (int64_t)((wait_s < WAIT_MAX_S ? wait_s : WAIT_MAX_S) * 1000), false);
}

void job_route_cancel(Exchange *exchange, Str id)
{
    wait_for(exchange, id, (int64_t)WAIT_MAX_S * 1000, true);
}
