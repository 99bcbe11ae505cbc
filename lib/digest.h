/* Digests, and the bearer tokens that are kept only as digests. */
#pragma once

#include "lib/str.h"

typedef struct {
    char hex[65];
} Sha256;

/* Of `first` followed by `second`. */
Sha256 sha256_of(Str first, Str second);

#define TENANT_TOKEN_PREFIX "ainl_"
#define WORKFLOW_TOKEN_PREFIX "ainlw_"

/* `prefix` and 256 random bits. The caller frees it. */
char *token_new(const char *prefix);
