/* MCP's messages: the stateless protocol of 2026-07-28, and the earlier ones that begin with `initialize`. */
#pragma once

#include "cli/mcp/session.h"

typedef struct {
    const Session *session;
    bool is_initialized;
} Protocol;

typedef enum { ACTION_NONE, ACTION_RESPOND, ACTION_CALL, ACTION_CANCEL } ActionKind;

/* What one message asks for. */
typedef struct {
    ActionKind kind;
    Value id;       /* The request's; for ACTION_CANCEL, that of the request to cancel. */
    Value response; /* For ACTION_RESPOND. */
    Str tool;       /* For ACTION_CALL. It is exposed. */
    Value arguments;
    bool is_stateless;
} Action;

/* The action's values are in `heap`. */
Action protocol_read(Protocol *protocol, Heap *heap, Str line);

/* The response to a call, given what its tool returned. */
Value protocol_tool_response(Heap *heap, const Action *call, Value result);

typedef enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_UNSUPPORTED_VERSION = -32022,
} RpcCode;

/* An error response. `id` is null if it could not be read. */
Value protocol_error(Heap *heap, Value id, RpcCode code, const char *message);

/* Appends the message and its newline. */
void protocol_write(Buf *out, Value message);
