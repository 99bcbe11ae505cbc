/* What is owed for one line of the client's: a response, or an array of them for a batch. */
#pragma once

#include "cli/mcp/protocol.h"

typedef struct {
    int fd;
    bool is_closed; /* The client has gone. */
} Outlet;

typedef struct {
    Outlet *outlet;
    Heap heap; /* The line's values. */
    Buf batch; /* The responses so far, after a `[`. */
    size_t holders;
} Reply;

/* The caller holds it. When its last holder releases it, a batch's responses are sent and it is freed. */
Reply *reply_new(Outlet *outlet, Budget *budget);
Reply *reply_hold(Reply *reply);
void reply_release(Reply *reply);

/* Answers one of the line's actions, with a message or with what protocol_write made of one. */
void reply_add(Reply *reply, const Action *action, Value response);
void reply_add_written(Reply *reply, const Action *action, Str line);
