/* The gateway's clock. The store says what is due; we supply each tenant's quotas, which it does not know. */
#include "gateway/ticker.h"

#include "gateway/accounts.h"
#include "gateway/jobs.h"

enum {
    LATE_BY_MS = 10,    /* Past the second, so that a coarse timer is never early for it. */
    PATIENCE_MS = 5000, /* A store that is silent for longer is failing. */
};

typedef struct {
    Gateway *gateway;
    struct event *timer;
    int64_t asked_ms; /* Zero unless the store has yet to say what is due. */
} Ticker;

static void expire(void *context, CallStatus status, Str tenant)
{
    Gateway *gateway = context;
    if (status == CALL_OK && tenant.len && !gateway->is_draining)
        store_ask_for(&gateway->store, tenant, STORE_EXPIRE, NULL, 0, expire, gateway);
}

static void fire(Account *account)
{
    const int64_t *quotas = account->tenant->quotas;
    store_ask(&account->gateway->store, account->tenant->data_key, STORE_SCHEDULES_FIRE,
              FIELDS(FIELD_NUMBER(quotas[QUOTA_STORAGE_BYTES]), FIELD_NUMBER(quotas[QUOTA_QUEUED_JOBS]),
                     FIELD_NUMBER(quotas[QUOTA_JOB_RETENTION_S] * 1000)),
              NULL, NULL);
}

/* A tenant that we do not know may be known to another host, so its jobs and schedules are left alone. */
static void see_to(Gateway *gateway, const Field *due)
{
    Account *account = account_by_data_key(gateway, due[DUE_TENANT].text);
    if (due[DUE_EXPIRY].number)
        expire(gateway, CALL_OK, due[DUE_TENANT].text);
    if (!account)
        return;
    account->jobs_queued = due[DUE_JOBS].number;
    if (due[DUE_SCHEDULE].number && jobs_run_here(account))
        fire(account);
    if (due[DUE_JOBS].number)
        jobs_notice(account);
}

static void on_due(void *context, CallStatus status, Str answer)
{
    Ticker *ticker = context;
    Gateway *gateway = ticker->gateway;
    ticker->asked_ms = 0;
    gateway->store_is_failing = status != CALL_OK;
    if (status != CALL_OK)
        return;
    for (Account *account = gateway->accounts; account->tenant; account++)
        account->jobs_queued = 0;
    for (Field due[DUE_FIELD_COUNT]; fields_take(&answer, "tnnn", due);)
        see_to(gateway, due);
}

static void wait_for_next_second(Ticker *ticker)
{
    timer_start(ticker->timer, 1000 - unix_ms() % 1000 + LATE_BY_MS);
}

static void on_tick(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Ticker *ticker = context;
    Gateway *gateway = ticker->gateway;
    wait_for_next_second(ticker);
    if (ticker->asked_ms) {
        gateway->store_is_failing |= now_ms() - ticker->asked_ms > PATIENCE_MS;
        return;
    }
    jobs_resume(gateway);
    accounts_save_usage(gateway);
    if (store_ask(&gateway->store, "", STORE_DUE, NULL, 0, on_due, ticker))
        ticker->asked_ms = now_ms();
}

void ticker_start(Gateway *gateway)
{
    if (!gateway->has_store)
        return;
    Ticker *ticker = must(malloc(sizeof *ticker));
    *ticker = (Ticker){.gateway = gateway, .timer = must(evtimer_new(gateway->loop, on_tick, ticker))};
    wait_for_next_second(ticker);
}
