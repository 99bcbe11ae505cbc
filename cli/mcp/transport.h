/* MCP over standard input and output. */
#pragma once

#include "cli/mcp/session.h"

typedef struct {
    int in, out;
} Streams;

/*
 * Takes the two streams for the protocol alone. Afterwards, what we or a child of ours print on stdout goes
 * to stderr, and stdin is empty.
 */
Streams transport_claim(void);

/* Returns when the input has ended and each call has been answered, or when the client has gone. */
void transport_serve(const Session *session, Streams streams);
