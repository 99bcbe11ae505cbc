/* A URL, parsed once by the parser that will also dial it. */
#pragma once

#include "policy/hosts.h"

#include <curl/curl.h>

typedef struct {
    bool secure;
    HostName host;
    int port;
} Origin;

typedef struct {
    CURLU *url; /* Given to libcurl as it is, never as text. */
    Origin origin;
} Target;

/* Accepts http and https only, without credentials in the URL. Errors never quote the URL's path or query. */
MUST_USE bool target_parse(Str url, Target *target, Error *err);
void target_free(Target *target);

bool origin_equal(const Origin *a, const Origin *b);
