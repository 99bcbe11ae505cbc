/* What follows the colon in a field of core.FORMAT. */
#pragma once

#include "worker/ainl/data/context.h"

/* Appends `value` as `[[fill]align][sign][z][#][0][width][grouping][.precision][type]` says. */
void format_value(Context *context, Buf *out, Value value, Str spec_text);

/* Removes leading digits and returns their number, which stops growing at INT32_MAX. -1 if there are none. */
int64_t format_take_number(Str *rest);
