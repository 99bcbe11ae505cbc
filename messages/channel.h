/*
 * Messages on a socket, for processes with an event loop.
 * A bad message ends the channel that it came on, never the process that received it.
 */
#pragma once

#include "lib/budget.h"
#include "messages/protocol.h"

#include <event2/event.h>

typedef struct Channel Channel;

/* One row for each message that a peer may send. A type without a row is a bad message. */
typedef struct {
    /* False makes it a bad message. The body lasts until this returns; take_fd keeps a descriptor. */
    bool (*run)(void *owner, Message *message);
    unsigned phases; /* When it may come: a mask over the owner's own phases. Zero is always. */
} Handler;

typedef struct {
    const Handler *handlers; /* MSG_COUNT of them. */
    /* The peer closed its end, or sent a bad message. The channel is gone; do not close it. */
    void (*on_closed)(void *owner, bool misbehaved);
} Peer;

/* Takes `fd`. */
Channel *channel_open(struct event_base *loop, int fd, const Peer *peer, void *owner);

/* Drops what is unsent, without calling `on_closed`. Safe in a handler, and on a NULL channel. */
void channel_close(Channel **channel);

void channel_set_phase(Channel *channel, unsigned phase);

/*
 * Sends, or queues a copy. False if `channel` is NULL, the peer is gone or the body is over its cap.
 * The sender bounds the queue, for each tenant. Never calls a handler or `on_closed` itself.
 */
bool channel_send(Channel *channel, const Message *message);

/* How many messages the peer has not yet taken. */
size_t channel_backlog_count(const Channel *channel);
/* Counts what is queued in `budget`, until the channel is closed. Call it before sending. */
void channel_charge_to(Channel *channel, Budget *budget);

/* The one call that blocks: until no more than `bytes` are queued. For a peer that never waits for us. */
void channel_flush(Channel *channel, size_t bytes);

/* Ends the stream. `on_closed` follows from the event loop. */
void channel_break(Channel *channel);

static inline struct timeval timeval_of_ms(int64_t ms)
{
    ms = max_i64(ms, 0);
    return (struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000};
}

/* Counts from now. libevent by itself counts from when the loop's turn began. */
static inline void timer_start(struct event *timer, int64_t delay_ms)
{
    event_base_update_cache_time(event_get_base(timer));
    struct timeval delay = timeval_of_ms(delay_ms);
    evtimer_add(timer, &delay);
}
