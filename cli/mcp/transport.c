/*
 * The loop. Each tool call runs in a forked process, so that a slow one holds up no other, a cancelled one
 * can be ended, and its memory is given back. Only this process writes to the client, a whole message at a
 * time.
 */
#include "cli/mcp/transport.h"

#include "cli/lines.h"
#include "cli/mcp/protocol.h"
#include "cli/mcp/tools.h"
#include "messages/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { CALLS_MAX = 16 }; /* At once. While there are so many, no more input is read. */

typedef struct {
    pid_t pid;
    int pipe;
    Heap heap; /* Holds `id`. */
    Value id;
} Call;

typedef struct {
    Protocol protocol;
    Budget *budget;
    Lines input;
    int out;
    Call calls[CALLS_MAX];
    size_t call_count;
    bool is_drained, is_abandoned;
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

/* The client may have left its end non-blocking. */
static bool write_all(int fd, Str bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        if (written < 0)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        bytes = str_skip(bytes, (size_t)max_i64(written, 0));
    }
    return true;
}

static bool write_message(int fd, Value message, Budget *budget)
{
    AUTO_BUF Buf line = {.budget = budget};
    protocol_write(&line, message);
    return write_all(fd, buf_str(&line));
}

static void respond(Transport *transport, Value response)
{
    transport->is_abandoned |= !write_message(transport->out, response, transport->budget);
}

static noreturn void serve_call(const Transport *transport, const Action *action, pid_t parent, int fd)
{
    const Session *session = transport->protocol.session;
    local_process_disown();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(1);
    Value result = tools_call(session, action->tool, action->arguments);
    _exit(!write_message(fd, protocol_tool_response(session->heap, action, result), transport->budget));
}

static void start_call(Transport *transport, const Action *action, Heap *heap)
{
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        serve_call(transport, action, parent, ends[1]);
    close_fd(&ends[1]);
    if (pid < 0) {
        close_fd(&ends[0]);
        respond(transport,
                protocol_error(heap, action->id, RPC_INTERNAL_ERROR, "cannot start a process for the call"));
        return;
    }
    transport->calls[transport->call_count++] = (Call){pid, ends[0], *heap, action->id};
    *heap = (Heap){.budget = transport->budget};
}

/* The last call takes its place. */
static void end_call(Transport *transport, Call *call)
{
    kill(call->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(call->pid, NULL, 0));
    close_fd(&call->pipe);
    heap_free(&call->heap);
    *call = transport->calls[--transport->call_count];
}

/* A call writes only when its response is whole, so this read is soon done. */
static void finish_call(Transport *transport, Call *call)
{
    AUTO_BUF Buf line = {.budget = transport->budget};
    if (buf_read_fd(&line, call->pipe, PAYLOAD_MAX_BYTES) && str_ends(buf_str(&line), "\n"))
        transport->is_abandoned |= !write_all(transport->out, buf_str(&line));
    else
        respond(transport,
                protocol_error(&call->heap, call->id, RPC_INTERNAL_ERROR, "the call ended without a result"));
    end_call(transport, call);
}

static bool is_same_id(Value a, Value b)
{
    return a.type == b.type &&
           (a.type == VALUE_INT ? a.integer == b.integer : str_equal(value_str(a), value_str(b)));
}

static void take_message(Transport *transport, LineStatus status, Str line)
{
    CLEANUP(heap_free) Heap heap = {.budget = transport->budget};
    if (status == LINE_TOO_LONG) {
        respond(transport,
                protocol_error(&heap, value_null(), RPC_INVALID_REQUEST, "a message may have 32 MiB"));
        return;
    }
    Action action = protocol_read(&transport->protocol, &heap, line);
    if (action.kind == ACTION_RESPOND)
        respond(transport, action.response);
    else if (action.kind == ACTION_CALL)
        start_call(transport, &action, &heap);
    for (size_t i = transport->call_count; action.kind == ACTION_CANCEL && i--;)
        if (is_same_id(transport->calls[i].id, action.id))
            end_call(transport, &transport->calls[i]);
}

/* Returns whether more input is wanted. */
static bool take_messages(Transport *transport)
{
    while (transport->call_count < CALLS_MAX && !transport->is_drained) {
        Str line;
        LineStatus status = lines_take(&transport->input, &line);
        if (status == LINE_NOT_YET)
            return true;
        transport->is_drained = status == LINE_END;
        if (status != LINE_END)
            take_message(transport, status, line);
    }
    return false;
}

static void wait_for_news(Transport *transport, bool wants_input)
{
    enum { INPUT, OUTPUT, FIRST_CALL };
    struct pollfd watched[FIRST_CALL + CALLS_MAX] = {
        [INPUT] = {.fd = wants_input ? transport->input.fd : -1, .events = POLLIN},
        [OUTPUT] = {.fd = transport->out}, /* For a hang-up alone. */
    };
    for (size_t i = 0; i < transport->call_count; i++)
        watched[FIRST_CALL + i] = (struct pollfd){.fd = transport->calls[i].pipe, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(watched, FIRST_CALL + transport->call_count, -1)) < 0 ||
        (watched[INPUT].revents && !lines_read(&transport->input) && errno != EAGAIN))
        fatal("cannot read from the client: %s", strerror(errno));
    transport->is_abandoned |= watched[OUTPUT].revents != 0;
    for (size_t i = transport->call_count; i--;)
        if (watched[FIRST_CALL + i].revents)
            finish_call(transport, &transport->calls[i]);
}

void transport_serve(const Session *session, Streams streams)
{
    Budget *budget = session->heap->budget;
    Transport transport = {
        {.session = session}, budget, {.fd = streams.in, .pending.budget = budget}, .out = streams.out};
    for (;;) {
        bool wants_input = take_messages(&transport);
        if (transport.is_abandoned || (transport.is_drained && transport.call_count == 0))
            break;
        wait_for_news(&transport, wants_input);
    }
    while (transport.call_count)
        end_call(&transport, transport.calls);
    lines_free(&transport.input);
}
