/* Unix time to the Gregorian calendar. Arithmetic only, so a worker may call it. */
#include "lib/calendar.h"

enum { SECONDS_A_DAY = 86400, DAYS_IN_400_YEARS = 146097 };

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_in(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 && is_leap(year));
}

static int64_t days_before(int64_t year)
{
    int64_t past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400;
}

struct tm calendar_split(int64_t unix_seconds)
{
    int64_t days = (unix_seconds - CALENDAR_FIRST_SECOND) / SECONDS_A_DAY; /* From a Monday. */
    int second = (int)((unix_seconds - CALENDAR_FIRST_SECOND) % SECONDS_A_DAY);
    int year = (int)(days * 400 / DAYS_IN_400_YEARS);
    while (days_before(year + 1) <= days)
        year++;
    struct tm time = {.tm_year = year - 1900,
                      .tm_yday = (int)(days - days_before(year)),
                      .tm_wday = (int)((days + 1) % 7),
                      .tm_hour = second / 3600,
                      .tm_min = second / 60 % 60,
                      .tm_sec = second % 60};
    for (time.tm_mday = time.tm_yday + 1; time.tm_mday > days_in(year, time.tm_mon); time.tm_mon++)
        time.tm_mday -= days_in(year, time.tm_mon);
    return time;
}

void calendar_write(Buf *out, int64_t unix_seconds)
{
    struct tm time = calendar_split(unix_seconds);
    buf_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday,
               time.tm_hour, time.tm_min, time.tm_sec);
}
