/* Sharing a thread by time. Runs in the broker, for work whose size a tenant or a remote host chooses. */
#include "messages/turns.h"

#include "lib/error.h"

static void run_waiting(Turns *turns)
{
    turns->is_running = true;
    for (Turn *turn; turns->spent_us < TURNS_SLICE_US && (turn = TAILQ_FIRST(&turns->waiting));) {
        int64_t started_us = now_us();
        turn_cancel(turn);
        turn->run(turn->context);
        turns->spent_us += now_us() - started_us;
    }
    turns->is_running = false;
    if (turns->spent_us < TURNS_SLICE_US)
        return;
    /* A pause of a quarter of that time lets others' small calls through, all the way. */
    timer_start(turns->pause, turns->spent_us / 4000);
    turns->spent_us = 0;
}

static void on_pause_over(int fd, short events, void *turns)
{
    (void)fd, (void)events;
    run_waiting(turns);
}

void turns_init(Turns *turns, struct event_base *loop)
{
    *turns = (Turns){.pause = must(evtimer_new(loop, on_pause_over, turns))};
    TAILQ_INIT(&turns->waiting);
}

void turns_free(Turns *turns)
{
    event_free(turns->pause);
}

bool turns_are_paused(const Turns *turns)
{
    return evtimer_pending(turns->pause, NULL);
}

void turn_take(Turns *turns, Turn *turn)
{
    turn->waits_in = turns;
    if (turn->goes_first)
        TAILQ_INSERT_HEAD(&turns->waiting, turn, link);
    else
        TAILQ_INSERT_TAIL(&turns->waiting, turn, link);
    if (!turns->is_running && !turns_are_paused(turns))
        run_waiting(turns);
}

void turn_cancel(Turn *turn)
{
    if (turn->waits_in)
        TAILQ_REMOVE(&turn->waits_in->waiting, turn, link);
    turn->waits_in = NULL;
}
