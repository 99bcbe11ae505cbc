/* Taking turns at an event loop. */
#include "messages/turns.h"

#include "tests/unit/check.h"

static Turns turns;
static Buf order;

static void note(void *letter)
{
    buf_add_c(&order, letter);
}

static void use_up_a_slice(void *letter)
{
    usleep(TURNS_SLICE_US);
    note(letter);
}

static void take_another(void *turn)
{
    turn_take(&turns, turn);
    note("n");
}

static void expect_order(const char *letters)
{
    CHECK(str_is(buf_str(&order), letters), "%.*s", STR_ARG(buf_str(&order)));
}

void test_turns(void)
{
    struct event_base *loop = must(event_base_new());
    Turn slow = {.run = use_up_a_slice, .context = "s"};
    Turn cancelled = {.run = note, .context = "c"};
    Turn urgent = {.run = note, .context = "u", .goes_first = true};
    Turn inner = {.run = note, .context = "i"};
    Turn outer = {.run = take_another, .context = &inner};
    turns_init(&turns, loop);
    turn_take(&turns, &slow);
    expect_order("s");
    turn_take(&turns, &slow);
    turn_take(&turns, &cancelled);
    turn_take(&turns, &outer);
    turn_take(&turns, &urgent);
    turn_cancel(&cancelled);
    expect_order("s");
    event_base_loop(loop, EVLOOP_ONCE);
    CHECK(turns_are_paused(&turns) && outer.waits_in, "a slice that has been used up");
    event_base_dispatch(loop);
    expect_order("susni");
    turns_free(&turns);
    event_base_free(loop);
    buf_free(&order);
}
