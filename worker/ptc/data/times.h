/* The four date types as text, in the forms that Java reads and writes. Everything is in UTC. */
#pragma once

#include "lib/buf.h"
#include "worker/ptc/data/term.h"

enum { NANOS_A_SECOND = 1000 * 1000 * 1000, NANOS_A_MILLI = 1000 * 1000 };

/* The years -999,999,999 to 999,999,999, in days since 1970. */
#define LOCAL_DATE_FIRST INT64_C(-365243219162)
#define LOCAL_DATE_LAST INT64_C(365241780471)

/* "LocalDate" and so on. */
const char *times_class(TermType type);

/* ISO 8601. */
void times_write(Buf *out, Term time);

/* These give nil for text that is not such a date. */
Term times_read_local_date(Str text); /* 2026-01-31 */
Term times_read_instant(Str text);    /* 2026-01-31T09:05:00.5+01:00 */
Term times_read_legacy(Str text);     /* Sat, 31 Jan 2026 09:05 GMT */
