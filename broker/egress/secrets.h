/* Secrets: headers that the broker adds for one origin, and that must not come back in a reply. */
#pragma once

#include "broker/egress/target.h"
#include "lib/document.h"

typedef struct {
    Origin origin;
    const char *header; /* Its name. */
    char *line;         /* "Name: prefix" and the secret. */
    Buf spellings;      /* What to search replies for, each followed by a NUL. */
} Secret;

typedef struct {
    Secret *all;
    size_t count;
} Secrets;

/* Adds those of `described`, an object from the settings or NULL. Fatal on a mistake. */
void secrets_load(Secrets *secrets, json_object *described);
void secrets_free(Secrets *secrets);

/* Appends the origin's secrets to `list`. Fails if the author's `lines` could be used to fish one out. */
MUST_USE bool secrets_add(const Secrets *secrets, const Origin *origin, const Buf *lines,
                          struct curl_slist **list, Error *err);

/* Whether `text` holds a secret of the origin: as it is, or in base64, hex, percent or JSON escapes. */
bool secrets_found_in(const Secrets *secrets, const Origin *origin, Str text);
