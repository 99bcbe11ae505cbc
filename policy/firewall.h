/*
 * The context firewall: keys that start with `_` do not leave. It stops accidents, not an author who copies
 * a value under another name.
 */
#pragma once

#include "lib/buf.h"
#include "lib/value.h"

enum { WITHHELD_LISTED_MAX = 100 };
#define WITHHELD_MORE "(more)" /* The last entry, if there were more than that. */

typedef struct {
    Heap *heap;
    const Buf *pass_keys; /* An array of Str: keys that may leave all the same. NULL for none. */
    Value withheld;       /* If this is a list, the path of each removal is appended to it. */
} Firewall;

/*
 * Removes the private keys of `*value` at every depth. `root` begins each path: "body.rows[2]._id".
 * `*value` must be a tree fresh from json_read, which bounds its depth and shares no part of it.
 * Returns whether anything was removed. The caller checks the heap's budget before it sends the result.
 */
bool firewall_filter(Firewall *firewall, Value *value, const char *root);
