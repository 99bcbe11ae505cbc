/* Cron expressions: known times, refusals, and agreement with a search that tries every minute. */
#include "lib/cron.h"
#include "lib/timestamp.h"
#include "tests/unit/check.h"

static int64_t seconds_of(const char *text)
{
    int64_t at_ms = 0;
    CHECK(timestamp_read(str_from(text), &at_ms), "%s", text);
    return at_ms / 1000;
}

static void check_known_times(void)
{
    static const char *const cases[][3] = {
        {"* * * * *", "2027-01-04T10:00:00", "2027-01-04T10:01:00"},
        {" */15\t9-17  * * MON-fri\r", "2027-01-08T17:45:00", "2027-01-11T09:00:00"},
        {"0 0 29 feb *", "2096-03-01", "2104-02-29"},
        {"0 0 13 * 5", "2027-01-09", "2027-01-13"},  /* Either day will do, */
        {"0 0 */2 * 5", "2027-01-02", "2027-01-15"}, /* unless one begins with a star. */
        {"0 0 * * 7", "2027-01-04", "2027-01-10"},
        {"0 0 * * fri-sun", "2027-01-09", "2027-01-10"},
        {"0 0 31 * *", "2027-01-31", "2027-03-31"},
        {"50/5 * * * *", "2027-01-04T10:50:00", "2027-01-04T10:55:00"},
        {"@WEEKLY", "2027-01-04", "2027-01-10"},
        {"@every 30s", "2027-01-04T10:00:30", "2027-01-04T10:01:00"},
        {"@every 2h", "2027-01-04T11:59:59", "2027-01-04T12:00:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t next_s = 0;
        Error err;
        CHECK(cron_next(str_from(cases[i][0]), seconds_of(cases[i][1]), &next_s, &err) &&
                  next_s == seconds_of(cases[i][2]),
              "%s", cases[i][0]);
    }
}

static void check_refusals(void)
{
    static const char *const cases[] = {
        "",
        "* * * *",
        "* * * * * *",
        "60 * * * *",
        "* 24 * * *",
        "* * 0 * *",
        "* * * 13 *",
        "* * * * 8",
        "5-1 * * * *",
        "*/0 * * * *",
        "1,,2 * * * *",
        "1, * * * *",
        "1- * * * *",
        "-1 * * * *",
        "*-5 * * * *",
        "0 0 30 2 *",
        "@reboot",
        "@every 0s",
        "@every 5",
        "@every 9223372036854775807h",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK(!cron_next(str_from(cases[i]), 0, &(int64_t){0}, &(Error){0}), "%s", cases[i]);
}

typedef struct {
    int first, last, step;
} Range;

static Range write_range(Buf *out, int low, int high)
{
    Range range = {.first = low + (int)random_below((size_t)high - (size_t)low + 1),
                   .step = 1 + (int)random_below(7)};
    range.last = range.first + (int)random_below((size_t)high - (size_t)range.first + 1);
    buf_printf(out, "%d-%d/%d ", range.first, range.last, range.step);
    return range;
}

static bool is_in(Range range, int value)
{
    return value >= range.first && value <= range.last && (value - range.first) % range.step == 0;
}

static void check_against_search(void)
{
    AUTO_BUF Buf text = {0};
    Range minutes = write_range(&text, 0, 59);
    Range hours = write_range(&text, 0, 23);
    Range days = write_range(&text, 1, 31);
    Range months = write_range(&text, 1, 12);
    Range weekdays = write_range(&text, 0, 6);
    int64_t after_s = (int64_t)random_below(5000000000);
    time_t at = after_s / 60 * 60;
    struct tm time;
    do {
        at += 60;
        gmtime_r(&at, &time);
    } while (!is_in(minutes, time.tm_min) || !is_in(hours, time.tm_hour) || !is_in(months, time.tm_mon + 1) ||
             !(is_in(days, time.tm_mday) || is_in(weekdays, time.tm_wday)));
    int64_t next_s = 0;
    CHECK(cron_next(buf_str(&text), after_s, &next_s, &(Error){0}) && next_s == at, "%.*s after %lld",
          STR_ARG(buf_str(&text)), (long long)after_s);
}

void test_cron(void)
{
    check_known_times();
    check_refusals();
    for (int i = 0; i < 30; i++)
        check_against_search();
}
