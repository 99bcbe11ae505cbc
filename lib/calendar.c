/* Unix time to the Gregorian calendar. Arithmetic only, so a worker may call it. */
#include "lib/calendar.h"

#include "lib/days.h"

struct tm calendar_split(int64_t unix_seconds)
{
    int64_t seconds = unix_seconds - CALENDAR_FIRST_SECOND; /* From a Monday, and never negative. */
    int64_t day = seconds / SECONDS_A_DAY + CALENDAR_FIRST_SECOND / SECONDS_A_DAY;
    int second = (int)(seconds % SECONDS_A_DAY);
    CalendarDate date = days_to_date(day);
    return (struct tm){.tm_year = (int)date.year - 1900,
                       .tm_mon = date.month - 1,
                       .tm_mday = date.day,
                       .tm_yday = (int)(day - days_from_date((CalendarDate){date.year, 1, 1})),
                       .tm_wday = (int)((seconds / SECONDS_A_DAY + 1) % 7),
                       .tm_hour = second / 3600,
                       .tm_min = second / 60 % 60,
                       .tm_sec = second % 60};
}

void calendar_write(Buf *out, int64_t unix_seconds)
{
    struct tm time = calendar_split(unix_seconds);
    buf_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday,
               time.tm_hour, time.tm_min, time.tm_sec);
}
