/* Days to dates and back. Years here begin in March, so that a leap day is the last of its year. */
#include "lib/days.h"

enum { DAYS_IN_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 };

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static int64_t first_of_march(int64_t year)
{
    return 365 * year + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) -
           DAYS_BEFORE_1970;
}

/* From March on, each five months have 153 days. */
static int days_in_months(int count)
{
    return (153 * count + 2) / 5;
}

int64_t days_from_date(CalendarDate date)
{
    return first_of_march(date.year - (date.month < 3)) + days_in_months((date.month + 9) % 12) + date.day -
           1;
}

CalendarDate days_to_date(int64_t day)
{
    int64_t year = floor_divide((day + DAYS_BEFORE_1970) * 400, DAYS_IN_400_YEARS) + 1;
    while (first_of_march(year) > day)
        year--;
    int in_year = (int)(day - first_of_march(year));
    int months = (5 * in_year + 2) / 153;
    return (CalendarDate){year + (months >= 10), (months + 2) % 12 + 1, in_year - days_in_months(months) + 1};
}
