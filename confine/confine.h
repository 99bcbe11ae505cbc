/*
 * How a process locks itself in. The supervisor has already given it its uid and namespaces; each of its
 * children then describes what it needs and calls confine_enter, before it reads a tenant's byte.
 */
#pragma once

#include "lib/error.h"

/* The layers that a machine may lack. Seccomp, no capabilities and no core dumps are always in force. */
typedef enum { LAYER_UIDS = 1 << 0, LAYER_NAMESPACES = 1 << 1, LAYER_LANDLOCK = 1 << 2 } Layer;

/* What a process can see of the file system: nothing, unless it is named here. */
typedef struct {
    const char *const *readable; /* Folders, ending with NULL. One that does not exist is skipped. */
    bool keeps_working_folder;   /* The working folder stays, and is writable. */
} FileView;

/* What the resolver and the TLS library read. */
extern const char *const confine_network_folders[];

typedef struct {
    unsigned layers;
    FileView files;
    bool connects;         /* May open TCP connections. */
    const uint16_t *ports; /* If set, only to these, ending with 0, where Landlock can say so. */
    const struct SyscallRule *const *syscalls; /* Lists of rules, ending with NULL: see filter.h. */
    void (*before_filter)(unsigned layers);    /* Optional: a last look at what the other layers have done. */
} Confinement;

/* Applies every layer, the filter last. Fatal if any fails. */
void confine_enter(const Confinement *confinement);

/* The parts of confine_enter. The supervisor also uses them, to find out which layers can be had. */
MUST_USE bool confine_root(FileView files, Error *err);
MUST_USE bool confine_drop_capabilities(Error *err);
MUST_USE bool confine_landlock(const Confinement *confinement, Error *err);
bool confine_has_landlock(void);
