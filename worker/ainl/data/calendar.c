/* Unix time to the Gregorian calendar. Runs in the worker. */
#include "worker/ainl/data/calendar.h"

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

void calendar_write(Buf *out, int64_t unix_seconds)
{
    int64_t day = (unix_seconds - CALENDAR_FIRST_SECOND) / SECONDS_A_DAY;
    int second = (int)((unix_seconds - CALENDAR_FIRST_SECOND) % SECONDS_A_DAY);
    int year = 1 + (int)(day / DAYS_IN_400_YEARS) * 400;
    int month = 0;
    for (day %= DAYS_IN_400_YEARS; day >= 365 + is_leap(year); year++)
        day -= 365 + is_leap(year);
    for (; day >= days_in(year, month); month++)
        day -= days_in(year, month);
    buf_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d", year, month + 1, (int)day + 1, second / 3600,
               second / 60 % 60, second % 60);
}
