/* Dates, instants and durations as ISO 8601 text. */
#include "lib/days.h"
#include "worker/ptc/data/times.h"

#include <inttypes.h>

const char *times_class(TermType type)
{
    static const char names[][12] = {"LocalDate", "Instant", "Duration", "Date"};
    return names[type - TERM_LOCAL_DATE];
}

static void write_day(Buf *out, int64_t day)
{
    CalendarDate date = days_to_date(day);
    const char *sign = date.year < 0 ? "-" : date.year > 9999 ? "+" : "";
    buf_printf(out, "%s%04" PRId64 "-%02d-%02d", sign, imaxabs(date.year), date.month, date.day);
}

/* Trailing zeros are dropped, `group` at a time. */
static void write_fraction(Buf *out, uint32_t nanos, size_t group)
{
    if (nanos == 0)
        return;
    buf_printf(out, ".%09" PRIu32, nanos);
    while (memcmp(out->ptr + out->len - group, "000", group) == 0)
        out->len -= group;
}

static void write_instant(Buf *out, Term instant)
{
    int second = (int)((instant.integer % SECONDS_A_DAY + SECONDS_A_DAY) % SECONDS_A_DAY);
    write_day(out, (instant.integer - second) / SECONDS_A_DAY);
    buf_printf(out, "T%02d:%02d:%02d", second / 3600, second / 60 % 60, second % 60);
    write_fraction(out, instant.len, 3);
    buf_add_char(out, 'Z');
}

static void write_duration(Buf *out, Term duration)
{
    const char *sign = duration.integer < 0 ? "-" : "";
    bool borrows = duration.integer < 0 && duration.len;
    int64_t seconds = imaxabs(duration.integer + borrows);
    uint32_t nanos = borrows ? NANOS_A_SECOND - duration.len : duration.len;
    buf_add_c(out, "PT");
    if (seconds >= 3600)
        buf_printf(out, "%s%" PRId64 "H", sign, seconds / 3600);
    if (seconds / 60 % 60)
        buf_printf(out, "%s%" PRId64 "M", sign, seconds / 60 % 60);
    if (seconds % 60 || nanos || !seconds) {
        buf_printf(out, "%s%" PRId64, sign, seconds % 60);
        write_fraction(out, nanos, 1);
        buf_add_char(out, 'S');
    }
}

void times_write(Buf *out, Term time)
{
    if (time.type == TERM_LOCAL_DATE)
        write_day(out, time.integer);
    else if (time.type == TERM_DURATION)
        write_duration(out, time);
    else
        write_instant(out, time);
}
