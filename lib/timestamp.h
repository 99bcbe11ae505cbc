/* RFC 3339 times, to and from Unix milliseconds. Not for a worker: libc looks for a time zone file. */
#pragma once

#include "lib/buf.h"

/* A JSON string such as "2027-01-02T16:50:31.571000+00:00". `at_ms` is one of our own clock's times. */
void timestamp_write(Buf *out, int64_t at_ms);

/* A date, with an optional time, fraction and offset. Without an offset it is UTC. */
MUST_USE bool timestamp_read(Str text, int64_t *at_ms);
