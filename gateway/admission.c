/* The fair queue. Runs in the gateway. */
#include "gateway/admission.h"

#include "gateway/pool.h"

enum { WAITING_MAX = 1024, WAIT_MAX_MS = 30000 }; /* For each tenant. */

static int64_t startable(const Account *account)
{
    return min_i64(account->waiting, account->tenant->quotas[QUOTA_CONCURRENT_RUNS] - account->running);
}

static void update_turn(Gateway *gateway, Account *account)
{
    bool wants_turn = startable(account) > 0;
    if (wants_turn && !account->has_turn)
        TAILQ_INSERT_TAIL(&gateway->turns, account, turn_link);
    if (!wants_turn && account->has_turn)
        TAILQ_REMOVE(&gateway->turns, account, turn_link);
    account->has_turn = wants_turn;
}

static void leave_queue(Run *run)
{
    TAILQ_REMOVE(&run->account->queue, run, queue_link);
    run->account->waiting--;
    update_turn(run->gateway, run->account);
}

/* How many runs lack only a worker; counted no further than the pool would act on. */
static int64_t demand(const Gateway *gateway)
{
    int64_t count = 0;
    for (const Account *account = TAILQ_FIRST(&gateway->turns); account && count < POOL_DEMAND_MAX;
         account = TAILQ_NEXT(account, turn_link))
        count += startable(account);
    return min_i64(count, gateway->max_workers - gateway->running);
}

void admission_dispatch(Gateway *gateway)
{
    while (!TAILQ_EMPTY(&gateway->turns) && gateway->running < gateway->max_workers &&
           gateway->pool.idle_count) {
        Account *account = TAILQ_FIRST(&gateway->turns);
        Run *run = TAILQ_FIRST(&account->queue);
        if (!pool_start(gateway, run))
            continue;
        gateway->running++;
        account->running++;
        TAILQ_REMOVE(&gateway->turns, account, turn_link); /* To the back of the line. */
        account->has_turn = false;
        leave_queue(run);
    }
    pool_refill(gateway, demand(gateway));
}

void admission_submit(Run *run)
{
    Account *account = run->account;
    if (account->waiting >= WAITING_MAX || account->tenant->quotas[QUOTA_CONCURRENT_RUNS] == 0) {
        run_refuse(run,
                   (Refusal){429, "TOO_MANY_RUNS", "Too many of this tenant's runs are running or waiting"});
        return;
    }
    TAILQ_INSERT_TAIL(&account->queue, run, queue_link);
    account->waiting++;
    timer_start(run->timer, WAIT_MAX_MS);
    update_turn(run->gateway, account);
    admission_dispatch(run->gateway);
}

void admission_release(Gateway *gateway, Account *account)
{
    gateway->running--;
    account->running--;
    update_turn(gateway, account);
    admission_dispatch(gateway);
}

void admission_give_up(Run *run)
{
    leave_queue(run);
    run_refuse(run,
               (Refusal){503, "NO_WORKER", "No worker became free in 30 seconds; the run did not start"});
}
