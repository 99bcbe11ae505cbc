/* The Gregorian calendar, by arithmetic alone: libc's loads time zone files, which a worker cannot open. */
#pragma once

#include "lib/base.h"

enum { SECONDS_A_DAY = 86400 };

typedef struct {
    int64_t year;
    int month, day; /* From 1. */
} CalendarDate;

/* Days since 1970-01-01. A day beyond its month's end runs on into the next month. */
int64_t days_from_date(CalendarDate date);

CalendarDate days_to_date(int64_t day);
