/* Security profiles: JSON documents that each describe a grant. */
#pragma once

#include "lib/document.h"
#include "policy/grant.h"

/* Narrows `grant` by a profile. A limit that a profile must have, and lacks, takes its default. */
MUST_USE bool profile_apply(Grant *grant, json_object *profile, Error *err);

/* Narrows `grant` by an object of limits, such as {"max_time_ms": 5000}. */
MUST_USE bool profile_apply_limits(Grant *grant, json_object *limits, Error *err);

/* Checks on a document's members, which fail with a message that names `key`. */
MUST_USE bool expect_type(json_object *value, json_type type, const char *key, Error *err);
MUST_USE bool expect_texts(json_object *value, const char *key, Error *err); /* A list of strings. */
MUST_USE bool expect_count(json_object *value, const char *key, int64_t *count, Error *err);
