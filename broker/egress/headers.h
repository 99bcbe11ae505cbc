/* A request's headers on their way out, and a response's on their way in. */
#pragma once

#include "broker/egress/target.h"
#include "lib/value.h"

bool header_name_is_allowed(Str name);
bool header_value_is_allowed(Str value);

/* Checks the author's headers (a map, or null) and appends them to `lines`, each as "Name: value" and a NUL.
 */
MUST_USE bool headers_read(Value given, Buf *lines, Error *err);

bool headers_have(const Buf *lines, const char *name);

/* After a redirect to another origin: any header may be a credential, so only Accept and Content-Type stay.
 */
void headers_keep_harmless(Buf *lines);

/* Appends one line for libcurl. */
void headers_append(struct curl_slist **list, const char *line);

/* The final response's headers, as a JSON object with names in lower case. */
void headers_write_json(CURL *easy, Buf *out);
