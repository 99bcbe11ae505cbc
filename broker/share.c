/*
 * Each tenant's share of the broker's memory and of its one thread. Runs in the broker. Small calls and
 * results are bounded by their number, and are never held back. A share outlasts a reload.
 */
#include "broker/broker.h"

#include <stdio.h>

#define SHARE_MAX_BYTES (256 * MIB)

static void start_kept(void *context)
{
    OpenCall *open = context;
    AUTO_BUF Buf body = open->call.kept;
    open->call.kept = (Buf){0};
    call_start(open, buf_str(&body));
}

void share_resume_call(OpenCall *open)
{
    open->turn = (Turn){.run = start_kept, .context = open};
    if (open->call.kept.len <= SMALL_MESSAGE_BYTES)
        start_kept(open);
    else
        turn_take(&open->session->share->turns, &open->turn);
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
    buf_add(&open->call.kept, body);
    share_resume_call(open);
}

Share *share_acquire(Broker *broker, const Tenant *tenant)
{
    Share *share = LIST_FIRST(&broker->shares);
    while (share && strcmp(share->data_key, tenant->data_key) != 0)
        share = LIST_NEXT(share, link);
    if (!share) {
        share = must(malloc(sizeof *share));
        *share = (Share){.memory = budget_of_bytes(SHARE_MAX_BYTES)};
        snprintf(share->data_key, sizeof share->data_key, "%s", tenant->data_key);
        turns_init(&share->turns, broker->loop);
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
    turns_free(&share->turns);
    free(share);
}
