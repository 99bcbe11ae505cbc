/* One HTTP exchange, as both of our clients see it. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"

#define ERR_SERVICE "service_error" /* No usable answer came. */

typedef struct {
    const char *method;
    const char *path;           /* From the first slash, already escaped. */
    const char *const *headers; /* "Name: value" each, ending with NULL. May be NULL. */
    Str body;                   /* Empty for none. */
    bool is_text;               /* Otherwise it is JSON. */
    long silence_max_s;         /* How long a running service may send nothing. Zero: as long as it likes. */
} Request;

typedef struct {
    long status;
    Buf body;
} Response;
