/* The fair queue. Runs in the gateway. */
#include "gateway/admission.h"

#include "gateway/pool.h"

#include <sched.h>

enum {
    WAITING_MAX = 1024, /* For each tenant. */
    CHECKS_AT_ONCE_MAX = 4,
    WAIT_MAX_MS = 30000,
};

void admission_init(Gateway *gateway)
{
    cpu_set_t cores;
    gateway->admission.cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    for (size_t depth = 0; depth <= RUN_DEPTH_MAX; depth++)
        TAILQ_INIT(&gateway->admission.turns[depth]);
    admission_reconsider(gateway);
}

static Admission *admission_of(const Lane *lane)
{
    return &lane->account->gateway->admission;
}

bool admission_is_contended(const Gateway *gateway)
{
    return now_ms() - gateway->admission.last_switch_ms < CONTENTION_LASTS_MS;
}

static int64_t startable(const Lane *lane)
{
    const Admission *admission = admission_of(lane);
    int64_t allowed = lane->account->tenant->quotas[QUOTA_CONCURRENT_RUNS];
    allowed = lane == &lane->account->checks ? min_i64(allowed, CHECKS_AT_ONCE_MAX) : allowed;
    int64_t room = (lane->depth ? max_i64(allowed, CALLS_AT_ONCE_MAX) : allowed) - lane->running;
    /* The kernel shares the cores among processes, not tenants. While others want them, a tenant has few. */
    if (admission_is_contended(lane->account->gateway))
        room = min_i64(room, (admission->cores + 1) / 2 - lane->fresh);
    /* The memory is held by long runs. Tenants who have none go on being served. */
    if (admission->near_memory_limit && lane->depth == 0 && lane->account->long_runs)
        room = 0;
    return min_i64(lane->waiting, room);
}

static int64_t room_at_depth(const Admission *admission, int64_t depth)
{
    return (depth ? max_i64(admission->max_workers / 4, 1) : admission->max_workers) -
           admission->running[depth];
}

static void leave_turns(Lane *lane)
{
    if (lane->has_turn)
        TAILQ_REMOVE(&admission_of(lane)->turns[lane->depth], lane, turn_link);
    lane->has_turn = false;
}

static void update_turn(Lane *lane)
{
    if (lane->waiting == 0 || startable(lane) <= 0) {
        leave_turns(lane);
    } else if (!lane->has_turn) {
        TAILQ_INSERT_TAIL(&admission_of(lane)->turns[lane->depth], lane, turn_link);
        lane->has_turn = true;
    }
}

static void update_first_turns(Account *account)
{
    update_turn(&account->lanes[0]);
    update_turn(&account->checks);
}

void admission_withdraw(Run *run)
{
    TAILQ_REMOVE(&run->lane->queue, run, queue_link);
    run->lane->waiting--;
    update_turn(run->lane);
}

/* How many runs lack only a worker; counted no further than the pool would act on. */
static int64_t demand(const Admission *admission)
{
    int64_t total = 0;
    for (int64_t depth = 0; depth <= RUN_DEPTH_MAX; depth++) {
        int64_t count = 0;
        for (const Lane *lane = TAILQ_FIRST(&admission->turns[depth]); lane && count < POOL_DEMAND_MAX;
             lane = TAILQ_NEXT(lane, turn_link))
            count += max_i64(startable(lane), 0);
        total += min_i64(count, room_at_depth(admission, depth));
    }
    return total;
}

bool admission_has_demand(const Gateway *gateway)
{
    return demand(&gateway->admission) > 0;
}

/* The lane goes to the back of the line. */
static void take_turn(Gateway *gateway, Lane *lane)
{
    Run *run = TAILQ_FIRST(&lane->queue);
    leave_turns(lane);
    if (startable(lane) > 0 && pool_start(gateway, run)) {
        run->is_fresh = true;
        lane->fresh++;
        lane->running++;
        gateway->admission.running[lane->depth]++;
        admission_withdraw(run);
    }
    update_turn(lane);
}

/* The deepest go first: others are waiting for them. */
void admission_dispatch(Gateway *gateway)
{
    Admission *admission = &gateway->admission;
    for (int64_t depth = RUN_DEPTH_MAX; depth >= 0; depth--)
        while (!TAILQ_EMPTY(&admission->turns[depth]) && room_at_depth(admission, depth) > 0 &&
               gateway->pool.idle_count)
            take_turn(gateway, TAILQ_FIRST(&admission->turns[depth]));
    pool_refill(gateway, demand(admission));
}

/* Another tenant's turn is contention. So is any run while long ones that are not its tenant's go on. */
static void note_contention(const Account *account)
{
    Admission *admission = &account->gateway->admission;
    if ((admission->last_account && admission->last_account != account) ||
        admission->long_runs > account->long_runs)
        admission->last_switch_ms = now_ms();
    admission->last_account = account;
    if (admission->last_switch_ms - admission->supervisor_told_ms > CONTENTION_LASTS_MS / 4) {
        admission->supervisor_told_ms = admission->last_switch_ms;
        channel_send(account->gateway->supervisor, &(Message){.type = MSG_CONTENDED});
    }
}

void admission_submit(Run *run)
{
    Lane *lane = run->lane;
    bool has_client =
        !run->job_claim.text[0] && !run->parent; /* The others are bounded where they come from. */
    if (has_client &&
        (lane->waiting >= WAITING_MAX || run->account->tenant->quotas[QUOTA_CONCURRENT_RUNS] == 0)) {
        run_refuse(run,
                   (Refusal){429, "TOO_MANY_RUNS", "Too many of this tenant's runs are running or waiting"});
        return;
    }
    note_contention(run->account);
    TAILQ_INSERT_TAIL(&lane->queue, run, queue_link);
    lane->waiting++;
    if (has_client)
        timer_start(run->timer, WAIT_MAX_MS);
    update_turn(lane);
    admission_dispatch(run->account->gateway);
}

void admission_settle(Run *run)
{
    if (!run->is_fresh)
        return;
    run->is_fresh = false;
    run->lane->fresh--;
    update_turn(run->lane);
    if (run->lane->has_turn)
        admission_dispatch(run->account->gateway);
}

void admission_release(Run *run)
{
    admission_settle(run);
    admission_of(run->lane)->running[run->lane->depth]--;
    run->lane->running--;
    update_turn(run->lane);
    update_first_turns(run->account); /* They may have been held back by this long run. */
    admission_dispatch(run->account->gateway);
}

bool admission_is_full(const Gateway *gateway)
{
    return room_at_depth(&gateway->admission, 0) <= 0 || gateway->admission.near_memory_limit;
}

void admission_reconsider(Gateway *gateway)
{
    gateway->admission.max_workers = json_object_get_int64(settings_get(&gateway->settings, "max_workers"));
    for (Account *account = gateway->accounts; account->tenant; account++)
        update_first_turns(account);
    admission_dispatch(gateway);
}
