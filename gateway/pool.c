/* The gateway's side of its sockets to the zygotes and to idle workers. */
#include "gateway/pool.h"

#include "gateway/admission.h"
#include "gateway/worker_messages.h"

/* Workers are ordered a few at a time, which wakes the zygote less often. */
enum { SPARE_WORKERS = 8, ORDER_MIN = 4, RETRY_MS = 100 };

typedef struct Zygote {
    Gateway *gateway;
    Channel *channel;
    int64_t ordered; /* Workers asked for and not yet here. */
    LIST_HEAD(, Worker) workers;
} Zygote;

static void leave_idle(Pool *pool, Worker *worker)
{
    if (!worker->idle)
        return;
    TAILQ_REMOVE(&pool->idle, worker, idle_link);
    pool->idle_count--;
    worker->idle = false;
}

/* Its last message and the news of its exit come on different sockets, in either order. */
static void free_if_finished(Worker *worker)
{
    if (worker->channel || worker->zygote)
        return;
    if (worker->run)
        run_on_worker_gone(worker->run, worker->wait_status, worker->cpu_us);
    free(worker);
}

void pool_hang_up(Worker *worker)
{
    if (worker->zygote)
        leave_idle(&worker->zygote->gateway->pool, worker);
    channel_close(&worker->channel);
    free_if_finished(worker);
}

/* Forking is failing, or workers die as they start: do not spin. */
static void pause_refilling(Gateway *gateway)
{
    timer_start(gateway->pool.retry_timer, RETRY_MS);
}

static void on_retry(int fd, short events, void *gateway)
{
    (void)fd, (void)events;
    admission_dispatch(gateway);
}

static void on_worker_closed(void *owner, bool misbehaved)
{
    Worker *worker = owner;
    worker->channel = NULL;
    if (worker->idle && worker->zygote)
        pause_refilling(worker->zygote->gateway);
    if (misbehaved && worker->run)
        run_fail_as_killed(worker->run, KILL_PROTOCOL);
    pool_hang_up(worker);
}

static void note_exit(Gateway *gateway, Worker *worker, int wait_status, int64_t cpu_us)
{
    if (worker->idle) {
        leave_idle(&gateway->pool, worker);
        channel_close(&worker->channel);
        pause_refilling(gateway);
    }
    LIST_REMOVE(worker, zygote_link);
    worker->zygote = NULL;
    worker->wait_status = wait_status;
    worker->cpu_us = cpu_us;
    free_if_finished(worker);
}

static bool on_worker(void *owner, Message *message)
{
    static const Peer peer = {worker_handlers, on_worker_closed};
    Zygote *zygote = owner;
    Gateway *gateway = zygote->gateway;
    zygote->ordered--;
    if (message->type == MSG_NO_WORKER || message->fds[0] < 0)
        pause_refilling(gateway);
    else if (zygote == gateway->pool.current) { /* Otherwise its socket is closed, and it exits. */
        Worker *worker = must(malloc(sizeof *worker));
        *worker = (Worker){.zygote = zygote, .pid = message->head.number, .idle = true};
        worker->channel = channel_open(gateway->loop, take_fd(&message->fds[0]), &peer, worker);
        LIST_INSERT_HEAD(&zygote->workers, worker, zygote_link);
        TAILQ_INSERT_TAIL(&gateway->pool.idle, worker, idle_link);
        gateway->pool.idle_count++;
        if (admission_has_demand(gateway))
            admission_dispatch(gateway);
    }
    return true;
}

static bool on_exited(void *owner, Message *message)
{
    Worker *worker = LIST_FIRST(&((Zygote *)owner)->workers);
    while (worker && worker->pid != message->head.status.id)
        worker = LIST_NEXT(worker, zygote_link);
    if (worker)
        note_exit(((Zygote *)owner)->gateway, worker, (int)message->head.status.status,
                  message->head.status.cpu_us);
    return true;
}

static void discard_idle(Pool *pool)
{
    while (!TAILQ_EMPTY(&pool->idle))
        pool_hang_up(TAILQ_FIRST(&pool->idle));
}

/* The kernel kills a zygote's workers with it. */
static void on_zygote_closed(void *owner, bool misbehaved)
{
    (void)misbehaved;
    Zygote *zygote = owner;
    Pool *pool = &zygote->gateway->pool;
    zygote->channel = NULL;
    if (pool->current == zygote) {
        pool->current = NULL;
        discard_idle(pool);
    }
    while (!LIST_EMPTY(&zygote->workers))
        note_exit(zygote->gateway, LIST_FIRST(&zygote->workers), SIGKILL, 0);
    free(zygote);
}

void pool_add_zygote(Gateway *gateway, int fd)
{
    static const Handler handlers[MSG_COUNT] = {
        [MSG_WORKER] = {on_worker}, [MSG_NO_WORKER] = {on_worker}, [MSG_EXITED] = {on_exited}};
    static const Peer peer = {handlers, on_zygote_closed};
    Pool *pool = &gateway->pool;
    discard_idle(pool);
    if (pool->current)
        channel_send(pool->current->channel, &(Message){.type = MSG_RETIRE});
    pool->current = must(malloc(sizeof *pool->current));
    *pool->current =
        (Zygote){.gateway = gateway, .channel = channel_open(gateway->loop, fd, &peer, pool->current)};
    evtimer_del(pool->retry_timer);
    admission_dispatch(gateway);
}

void pool_init(Gateway *gateway)
{
    TAILQ_INIT(&gateway->pool.idle);
    gateway->pool.retry_timer = must(evtimer_new(gateway->loop, on_retry, gateway));
}

bool pool_can_serve(const Gateway *gateway)
{
    const Pool *pool = &gateway->pool;
    return pool->current && (pool->idle_count || !evtimer_pending(pool->retry_timer, NULL));
}

void pool_refill(Gateway *gateway, int64_t demand)
{
    Pool *pool = &gateway->pool;
    if (!pool->current || evtimer_pending(pool->retry_timer, NULL))
        return;
    int64_t lacking =
        SPARE_WORKERS + min_i64(demand, POOL_DEMAND_MAX) - pool->idle_count - pool->current->ordered;
    if (lacking >= ORDER_MIN &&
        channel_send(pool->current->channel, &(Message){.type = MSG_SPAWN, .head.number = lacking}))
        pool->current->ordered += lacking;
}

bool pool_start(Gateway *gateway, Run *run)
{
    Worker *worker = TAILQ_FIRST(&gateway->pool.idle);
    leave_idle(&gateway->pool, worker);
    if (run_start(run, worker))
        return true;
    pool_hang_up(worker);
    return false;
}

void pool_watch(const Worker *worker, WatchHead limits)
{
    limits.pid = worker->pid;
    if (worker->zygote)
        channel_send(worker->zygote->channel, &(Message){.type = MSG_WATCH, .head.watch = limits});
}
