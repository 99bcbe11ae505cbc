/* The socket that clients connect to. The supervisor keeps it, so a gateway's restart refuses nobody. */
#pragma once

#include "supervisor/config/config.h"

typedef struct {
    int fd;          /* -1 under --check, which binds nothing. */
    char *name;      /* For the log: as --listen spells it, with the port that was really bound. */
    char *unix_path; /* To remove at exit, or NULL. */
} Listener;

/* Takes the socket in LISTEN_FDS, else binds --listen, and records it in the settings. Fatal on failure. */
Listener listener_open(Config *config);

void listener_close(Listener *listener);
