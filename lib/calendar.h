/* Dates in UTC. gmtime_r is not used because it loads time zone files, which a worker cannot open. */
#pragma once

#include "lib/buf.h"

/* The years 1 to 999,999,999. */
#define CALENDAR_FIRST_SECOND INT64_C(-62135596800)
#define CALENDAR_LAST_SECOND INT64_C(31556889832780799)

/* As gmtime_r, for a Unix time within those years. */
struct tm calendar_split(int64_t unix_seconds);

/* Appends `2026-01-31T09:05:00` for a Unix time within those years. */
void calendar_write(Buf *out, int64_t unix_seconds);
