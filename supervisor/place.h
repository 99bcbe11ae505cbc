/* Where a helper works: a tenant's folder, or a folder or database that the operator named. */
#pragma once

#include "supervisor/config/config.h"
#include "supervisor/spawn.h"

typedef struct {
    int folder;
    Identity identity; /* On the way in, the helpers' usual one. */
    char *layout;      /* What the helper is told that it will find there: see helper/main.c. */
} Place;

/* `name` is a tenant's data key, or KEY_FS_ROOT or KEY_SQLITE_DB if the configuration has that key. */
MUST_USE bool place_open(Place *place, const Config *config, Str name, Error *err);
void place_close(Place *place);
