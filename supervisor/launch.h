/* Starting one of our own programs, which then confines itself. */
#pragma once

#include "supervisor/spawn.h"

typedef struct {
    const char *name;
    int program_fd;
    Identity identity;
    int folder; /* Its working folder, which its uid may have no way to reach by path; or -1. */
} Launch;

/* Opens ../libexec/ainl-supervisor/NAME, in the build tree as when installed. Fatal on failure. */
int launch_open_program(const char *name);

/* Returns our end of its control socket, and sets `*pid`; or -1. */
int launch_program(const Launch *launch, pid_t *pid, Error *err);

/* Makes and opens a folder under `state_dir`, owned by `identity`. We never open anything in it. */
int launch_open_folder(const char *state_dir, const char *name, const Identity *identity, Error *err);
