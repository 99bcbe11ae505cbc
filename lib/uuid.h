/* Random bytes and UUIDv4s, straight from the kernel: forked workers must share no generator. */
#pragma once

#include "lib/base.h"

typedef struct {
    char text[37];
} Uuid;

/* At most 256 bytes. Fatal if the kernel refuses. */
void random_fill(void *bytes, size_t len);

Uuid uuid_new(void);
