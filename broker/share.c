/*
 * Each tenant's share of the broker's memory and of its one thread. Runs in the broker. Small calls and
 * results are bounded by their number, and are never held back. A share outlasts a reload.
 */
#include "broker/broker.h"

#include <stdio.h>

#define SHARE_MAX_BYTES (256 * MIB)

static void start_timed(Share *share, OpenCall *open, Str body)
{
    int64_t started_us = now_us();
    call_start(open, body);
    /* A pause of a quarter of that time lets others' small calls through, all the way. */
    timer_start(share->pause, (now_us() - started_us) / 4000);
}

static void on_pause_over(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Share *share = context;
    OpenCall *open = TAILQ_FIRST(&share->deferred);
    if (!open)
        return;
    TAILQ_REMOVE(&share->deferred, open, deferred_link);
    AUTO_BUF Buf body = open->call.kept;
    open->call.kept = (Buf){0};
    open->abort = NULL;
    start_timed(share, open, buf_str(&body));
}

static void abort_deferred(void *work)
{
    OpenCall *open = work;
    TAILQ_REMOVE(&open->session->share->deferred, open, deferred_link);
}

bool share_has_room(const Share *share, size_t bytes)
{
    return bytes <= SMALL_MESSAGE_BYTES || share->memory.used_bytes + bytes <= share->memory.limit_bytes;
}

void share_start_call(OpenCall *open, Str body)
{
    Share *share = open->session->share;
    if (!share_has_room(share, body.len)) {
        call_fail(&open->call, CALL_FAILED,
                  "this tenant has over %zu MiB of calls in flight; the call was not made",
                  SHARE_MAX_BYTES / MIB);
        return;
    }
    open->charged_bytes = body.len;
    budget_account(&share->memory, 0, body.len);
    if (body.len <= SMALL_MESSAGE_BYTES) {
        call_start(open, body);
    } else if (!evtimer_pending(share->pause, NULL)) {
        start_timed(share, open, body);
    } else {
        buf_add(&open->call.kept, body);
        open->abort = abort_deferred;
        open->work = open;
        TAILQ_INSERT_TAIL(&share->deferred, open, deferred_link);
    }
}

Share *share_acquire(Broker *broker, const Tenant *tenant)
{
    Share *share = LIST_FIRST(&broker->shares);
    while (share && strcmp(share->data_key, tenant->data_key) != 0)
        share = LIST_NEXT(share, link);
    if (!share) {
        share = must(malloc(sizeof *share));
        *share = (Share){.memory = budget_of_bytes(SHARE_MAX_BYTES),
                         .pause = must(evtimer_new(broker->loop, on_pause_over, share))};
        snprintf(share->data_key, sizeof share->data_key, "%s", tenant->data_key);
        TAILQ_INIT(&share->deferred);
        LIST_INSERT_HEAD(&broker->shares, share, link);
    }
    share->users++;
    return share;
}

void share_release(Share *share)
{
    if (--share->users)
        return;
    LIST_REMOVE(share, link);
    event_free(share->pause);
    free(share);
}
