/* Strings as Python quotes them, which is how AINL shows them. */
#pragma once

#include "lib/buf.h"

/* False for control, format (such as bidirectional) and unassigned code points, and for odd spaces. */
bool quote_is_printable(uint32_t point);

/* Appends `\n`, `\x1b`, `\u202e` and so on. */
void quote_escape(Buf *out, uint32_t point);

/* Appends what Python's repr() gives, or its ascii(). The work is reported to `out`'s budget. */
void quote_python(Buf *out, Str text, bool ascii_only);
