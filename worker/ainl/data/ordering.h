/* Stable sorts of lists. Each gives a new list. */
#pragma once

#include "worker/ainl/data/context.h"

/* By value if all the items are numbers, and otherwise by their text forms. */
Value sort_items(Context *context, Value list);

/* By one field of each row: bools, dicts, lists, numbers, strings, and last the rows that lack it. */
Value sort_rows(Context *context, Value rows, Str field, bool is_descending);
