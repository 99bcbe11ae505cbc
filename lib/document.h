/* Conveniences over json-c, which reads configuration and management requests and writes our own replies. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

#include <json-c/json.h>

static inline void document_release(json_object **document)
{
    json_object_put(*document);
}
#define AUTO_JSON CLEANUP(document_release)

/* One standard JSON object, after an optional byte order mark. Otherwise NULL, with ERR_BAD_JSON. */
MUST_USE json_object *document_parse(Str text, Error *err);

json_object *document_new(void);

/* Compact text that lasts until the document changes. */
Str document_text(json_object *document);

/* The text of a string; empty for anything else. */
Str document_str(json_object *string);

/* The member called `key`, or NULL. */
json_object *document_get(json_object *object, Str key);

/* These take `value`, and return it. `key` is copied. Bytes of `text` that are not UTF-8 become '?'. */
json_object *document_set(json_object *object, const char *key, json_object *value);
void document_set_text(json_object *object, const char *key, Str text);
void document_set_int(json_object *object, const char *key, int64_t number);

/* Appends to the list under `key`, which is made if need be. */
void document_append_text(json_object *object, const char *key, Str text);
