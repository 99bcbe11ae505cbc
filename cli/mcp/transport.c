/* The loop. It goes on reading while calls wait for their turn, so that a ping or a cancellation is heard. */
#include "cli/mcp/transport.h"

#include "cli/lines.h"
#include "cli/mcp/calls.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

/* While the calls in hand are so many, or hold so much, no more input is read. */
enum { HELD_CALLS_MAX = 1000 };
#define HELD_MAX_BYTES (256 * MIB)

typedef struct {
    Protocol protocol;
    Budget *budget;
    Lines input;
    Outlet outlet;
    Calls calls;
    Reply *reply; /* To the line that is being read. */
    bool is_drained;
} Transport;

Streams transport_claim(void)
{
    Streams streams = {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                       fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (streams.in < 0 || streams.out < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        fatal("cannot take over standard input and output: %s", strerror(errno));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    return streams;
}

static void take_action(void *context, const Action *action)
{
    Transport *transport = context;
    if (action->kind == ACTION_RESPOND)
        reply_add(transport->reply, action, action->response);
    else if (action->kind == ACTION_CALL)
        calls_add(&transport->calls, action, transport->reply);
    else if (action->kind == ACTION_CANCEL && calls_cancel(&transport->calls, action->id))
        terminal_say("a call was cancelled%s%.*s", action->reason.len ? ": " : "", STR_ARG(action->reason));
}

static void take_line(Transport *transport, LineStatus status, Str line)
{
    transport->reply = reply_new(&transport->outlet, transport->budget);
    Reading reading = {&transport->protocol, &transport->reply->heap, take_action, transport};
    if (status == LINE_TOO_LONG)
        protocol_refuse(reading, RPC_INVALID_REQUEST, "a message may have 32 MiB");
    else
        protocol_read(reading, line);
    reply_release(transport->reply);
}

static bool has_room(const Transport *transport)
{
    size_t count = calls_count(&transport->calls);
    return count == 0 || (count < HELD_CALLS_MAX && transport->budget->used_bytes < HELD_MAX_BYTES);
}

/* Returns whether more input is wanted. */
static bool take_lines(Transport *transport)
{
    while (has_room(transport) && !transport->is_drained) {
        Str line;
        LineStatus status = lines_take(&transport->input, &line);
        if (status == LINE_NOT_YET)
            return true;
        transport->is_drained = status == LINE_END;
        if (status != LINE_END)
            take_line(transport, status, line);
    }
    return false;
}

static void wait_for_news(Transport *transport, bool wants_input)
{
    enum { INPUT, OUTPUT, FIRST_CALL };
    struct pollfd watched[FIRST_CALL + CALLS_RUNNING_MAX] = {
        [INPUT] = {.fd = wants_input ? transport->input.fd : -1, .events = POLLIN},
        [OUTPUT] = {.fd = transport->outlet.fd}, /* For a hang-up alone. */
    };
    size_t running = calls_start(&transport->calls, watched + FIRST_CALL);
    if (!wants_input && running == 0)
        return;
    if (TEMP_FAILURE_RETRY(poll(watched, FIRST_CALL + running, -1)) < 0 ||
        (watched[INPUT].revents && !lines_read(&transport->input) && errno != EAGAIN))
        fatal("cannot read from the client: %s", strerror(errno));
    transport->outlet.is_closed |= watched[OUTPUT].revents != 0;
    calls_finish(&transport->calls, watched + FIRST_CALL, running);
}

void transport_serve(const Session *session, Streams streams)
{
    Budget *budget = session->heap->budget;
    Transport transport = {.protocol.session = session,
                           .budget = budget,
                           .input = {.fd = streams.in, .pending.budget = budget},
                           .outlet.fd = streams.out,
                           .calls = {session, .queue.budget = budget}};
    for (;;) {
        bool wants_input = take_lines(&transport);
        if (transport.outlet.is_closed || (transport.is_drained && calls_count(&transport.calls) == 0))
            break;
        wait_for_news(&transport, wants_input);
    }
    calls_free(&transport.calls);
    lines_free(&transport.input);
}
