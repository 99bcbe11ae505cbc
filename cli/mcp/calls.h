/* The tool calls that have not been answered, oldest first. The first CALLS_RUNNING_MAX run; the rest wait.
 */
#pragma once

#include "cli/mcp/reply.h"

#include <poll.h>

enum { CALLS_RUNNING_MAX = 16 };

/* `(Calls){session, .queue.budget = budget}` has none. */
typedef struct {
    const Session *session;
    Buf queue;
} Calls;

size_t calls_count(const Calls *calls);

/* The action's values are in the reply's heap. The call holds the reply until it ends. */
void calls_add(Calls *calls, const Action *action, Reply *reply);

/* Ends the call with this id, which is then never answered. False if there is none. */
bool calls_cancel(Calls *calls, Value id);

/* Starts those whose turn has come. Returns how many are running, and sets as many of `watched`. */
size_t calls_start(Calls *calls, struct pollfd watched[CALLS_RUNNING_MAX]);

/* Answers each call that poll has found ready. None may have been added or cancelled since calls_start. */
void calls_finish(Calls *calls, const struct pollfd *watched, size_t count);

/* Ends them all, unanswered. */
void calls_free(Calls *calls);
