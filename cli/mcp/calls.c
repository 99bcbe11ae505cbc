/*
 * Each tool call runs in a forked process, so that a slow one holds up no other, and its memory is given
 * back. Killing the process closes its connection to the service, which then stops the run.
 */
#include "cli/mcp/calls.h"

#include "cli/mcp/tools.h"
#include "cli/output/file.h"
#include "messages/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct {
    Action action;
    Reply *reply;
    pid_t pid; /* Zero while it waits. */
    int pipe;
} Call;

size_t calls_count(const Calls *calls)
{
    return calls->queue.len / sizeof(Call);
}

static Call *call_at(const Calls *calls, size_t index)
{
    return (Call *)calls->queue.ptr + index;
}

void calls_add(Calls *calls, const Action *action, Reply *reply)
{
    buf_add_bytes(&calls->queue, &(Call){*action, reply_hold(reply), .pipe = -1}, sizeof(Call));
}

/* Those after it move up. */
static void end_call(Calls *calls, size_t index)
{
    Call *call = call_at(calls, index);
    if (call->pid > 0 && kill(call->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(call->pid, NULL, 0));
    close_fd(&call->pipe);
    reply_release(call->reply);
    calls->queue.len -= sizeof *call;
    memmove(call, call + 1, calls->queue.len - index * sizeof *call);
}

static void fail_call(Calls *calls, size_t index, const char *message)
{
    const Call *call = call_at(calls, index);
    reply_add(call->reply, &call->action, protocol_call_failure(&call->reply->heap, &call->action, message));
    end_call(calls, index);
}

static bool is_same_id(Value a, Value b)
{
    return a.type == b.type &&
           (a.type == VALUE_INT ? a.integer == b.integer : str_equal(value_str(a), value_str(b)));
}

bool calls_cancel(Calls *calls, Value id)
{
    size_t before = calls_count(calls);
    for (size_t i = before; i--;)
        if (is_same_id(call_at(calls, i)->action.id, id))
            end_call(calls, i);
    return calls_count(calls) < before;
}

static noreturn void serve_call(const Session *session, const Action *action, pid_t parent, int fd)
{
    local_process_disown();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(1);
    Value result = tools_call(session, action->tool, action->arguments);
    Buf line = {.budget = session->heap->budget};
    protocol_write(&line, protocol_tool_response(session->heap, action, result));
    _exit(!file_write_all(fd, buf_str(&line)));
}

static bool start_call(const Session *session, Call *call)
{
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    call->pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (call->pid == 0)
        serve_call(session, &call->action, parent, ends[1]);
    close_fd(&ends[1]);
    call->pipe = ends[0];
    return call->pid > 0;
}

size_t calls_start(Calls *calls, struct pollfd watched[CALLS_RUNNING_MAX])
{
    size_t count = 0;
    while (count < min_size(calls_count(calls), CALLS_RUNNING_MAX)) {
        Call *call = call_at(calls, count);
        if (call->pid || start_call(calls->session, call))
            watched[count++] = (struct pollfd){.fd = call->pipe, .events = POLLIN};
        else
            fail_call(calls, count, "cannot start a process for the call");
    }
    return count;
}

/* A call writes only when its response is whole, so this read is soon done. */
static void finish_call(Calls *calls, size_t index)
{
    const Call *call = call_at(calls, index);
    AUTO_BUF Buf line = {.budget = calls->queue.budget};
    if (buf_read_fd(&line, call->pipe, PAYLOAD_MAX_BYTES) && str_ends(buf_str(&line), "\n")) {
        reply_add_written(call->reply, &call->action, buf_str(&line));
        end_call(calls, index);
    } else {
        fail_call(calls, index, "the call ended without a result");
    }
}

void calls_finish(Calls *calls, const struct pollfd *watched, size_t count)
{
    while (count--)
        if (watched[count].revents)
            finish_call(calls, count);
}

void calls_free(Calls *calls)
{
    while (calls_count(calls))
        end_call(calls, calls_count(calls) - 1);
    buf_free(&calls->queue);
}
