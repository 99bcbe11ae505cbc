/* Values as text: `None`, `True`, `2.0`, `[1, 'a']`, `{'k': None}`. */
#pragma once

#include "lib/json.h"
#include "worker/ainl/data/context.h"

typedef enum {
    DISPLAY_PLAIN,  /* A string is itself; those inside containers are quoted. */
    DISPLAY_QUOTED, /* Strings are quoted, and what cannot be printed is escaped. */
    DISPLAY_ASCII,  /* All but ASCII is escaped too. */
} DisplayStyle;

void display(Context *context, Buf *out, Value value, DisplayStyle style);

/* The plain form, as a string. */
Value to_string(Context *context, Value value);

/* The JSON that core.STRINGIFY makes, with any further JsonStyle flags, as a string. */
Value to_json(Context *context, Value value, unsigned style);
