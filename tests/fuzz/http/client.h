/* A client of the gateway on a socket pair, which requires that all it is sent be well-formed HTTP. */
#pragma once

#include "lib/buf.h"

typedef struct {
    int fd;
    Buf sent, received;
    bool is_over; /* The gateway has closed its end. */
} Client;

/* Gives the stage's gateway a listener on which nobody can call. */
void client_start_server(void);

Client client_open(void);
void client_send(Client *client, Str bytes);

/* Lets the service run, and takes what it sends, until neither has more to do. */
void client_receive(Client *client);

/* Checks each reply that was received, and frees the client. Returns how many had a status of 200 to 299. */
size_t client_close(Client *client);

bool text_holds(Str text, const char *part);
