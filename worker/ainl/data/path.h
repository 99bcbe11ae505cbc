/* Dotted paths such as `order.lines.0.sku`. Empty parts are ignored. */
#pragma once

#include "worker/ainl/data/context.h"

/* Null if any part is missing. */
Value path_get(Context *context, Value root, Str path);

/*
 * Sets the string `path` in `root` itself, and returns it. Whatever on the way is not a map is replaced by
 * a new one. Fails, changing nothing, if a map would come to hold itself.
 */
Value path_put(Context *context, Value root, Value path, Value value);
