/* The gateway's clock. The store decides what is due; we supply each tenant's quotas, which it does not know.
 */
#include "gateway/ticker.h"

#include "gateway/accounts.h"
#include "gateway/jobs.h"

enum { LATE_BY_MS = 10 }; /* Past the second, so that a coarse timer is never early for it. */

static void on_tick(int fd, short events, void *gateway);

static void wait_for_next_second(Gateway *gateway)
{
    struct timeval delay = timeval_of_ms(1000 - unix_ms() % 1000 + LATE_BY_MS);
    event_base_once(gateway->loop, -1, EV_TIMEOUT, on_tick, gateway, &delay);
}

/* The schedules of a tenant that has been removed move on, with no room for any job. */
static void fire(Gateway *gateway, Str data_key)
{
    static const int64_t none[QUOTA_COUNT];
    Account *account = account_by_data_key(gateway, data_key);
    const int64_t *quotas = account ? account->tenant->quotas : none;
    char key[sizeof account->tenant->data_key];
    if (str_to_c(data_key, key, sizeof key))
        store_ask(&gateway->store, key, STORE_SCHEDULES_FIRE,
                  FIELDS(FIELD_NUMBER(quotas[QUOTA_STORAGE_BYTES]), FIELD_NUMBER(quotas[QUOTA_QUEUED_JOBS]),
                         FIELD_NUMBER(quotas[QUOTA_JOB_RETENTION_S] * 1000)),
                  NULL, NULL);
    if (account)
        jobs_notice(account);
}

static void on_due(void *gateway, CallStatus status, Str tenants)
{
    for (Field tenant; status == CALL_OK && fields_take(&tenants, "t", &tenant);)
        fire(gateway, tenant.text);
    wait_for_next_second(gateway);
}

static void on_tick(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Gateway *gateway = context;
    accounts_save_usage(gateway);
    jobs_resume(gateway);
    if (!store_ask(&gateway->store, "", STORE_TICK, NULL, 0, on_due, gateway))
        wait_for_next_second(gateway);
}

void ticker_start(Gateway *gateway)
{
    if (gateway->has_store)
        wait_for_next_second(gateway);
}
