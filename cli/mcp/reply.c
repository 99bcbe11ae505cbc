/* Writing to the client. Only the first process does so, and a whole line at a time. */
#include "cli/mcp/reply.h"

#include "cli/output/file.h"

#define BATCH_HELD_BYTES (32 * MIB) /* Beyond this, the responses go in more than one array. */

Reply *reply_new(Outlet *outlet, Budget *budget)
{
    Reply *reply = must(malloc(sizeof *reply));
    *reply = (Reply){outlet, {.budget = budget}, {.budget = budget}, .holders = 1};
    return reply;
}

Reply *reply_hold(Reply *reply)
{
    reply->holders++;
    return reply;
}

static void send_line(Outlet *outlet, Str line)
{
    outlet->is_closed |= !file_write_all(outlet->fd, line);
}

static void send_batch(Reply *reply)
{
    if (reply->batch.len == 0)
        return;
    buf_add_c(&reply->batch, "]\n");
    send_line(reply->outlet, buf_str(&reply->batch));
    reply->batch.len = 0;
}

void reply_release(Reply *reply)
{
    if (--reply->holders)
        return;
    send_batch(reply);
    buf_free(&reply->batch);
    heap_free(&reply->heap);
    free(reply);
}

void reply_add_written(Reply *reply, const Action *action, Str line)
{
    if (!action->is_in_batch) {
        send_line(reply->outlet, line);
        return;
    }
    if (reply->batch.len + line.len > BATCH_HELD_BYTES)
        send_batch(reply);
    buf_add_char(&reply->batch, reply->batch.len ? ',' : '[');
    buf_add(&reply->batch, str_trim(line));
}

void reply_add(Reply *reply, const Action *action, Value response)
{
    AUTO_BUF Buf line = {.budget = reply->heap.budget};
    protocol_write(&line, response);
    reply_add_written(reply, action, buf_str(&line));
}
