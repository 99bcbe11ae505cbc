/* MCP's messages: the stateless protocol of 2026-07-28, and the earlier ones that begin with `initialize`. */
#pragma once

#include "cli/mcp/session.h"

typedef struct {
    const Session *session;
    const struct Version *agreed; /* NULL until `initialize`. */
} Protocol;

typedef enum { ACTION_NONE, ACTION_RESPOND, ACTION_CALL, ACTION_CANCEL } ActionKind;

/* What one message asks for. */
typedef struct {
    ActionKind kind;
    Value id;       /* The request's; for ACTION_CANCEL, that of the request to cancel. */
    Value response; /* For ACTION_RESPOND. */
    Str tool;       /* For ACTION_CALL. It is exposed. */
    Value arguments;
    Str reason; /* For ACTION_CANCEL. */
    bool is_stateless, is_in_batch;
} Action;

/* `take` is given the action of each message on a line. Their values are in `heap`. */
typedef struct {
    Protocol *protocol;
    Heap *heap;
    void (*take)(void *context, const Action *action);
    void *context;
} Reading;

void protocol_read(Reading reading, Str line);

typedef enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_UNSUPPORTED_VERSION = -32022,
} RpcCode;

/* For a line that cannot be read. */
void protocol_refuse(Reading reading, RpcCode code, const char *message);

/* The response to a call, given what its tool returned, or why it returned nothing. */
Value protocol_tool_response(Heap *heap, const Action *call, Value result);
Value protocol_call_failure(Heap *heap, const Action *call, const char *message);

/* Appends the message and its newline. */
void protocol_write(Buf *out, Value message);
