/* LocalDate, Instant, Duration and java.util.Date, on a tenant's values. */
#include "lib/days.h"
#include "worker/ptc/builtins/java.h"
#include "worker/ptc/data/order.h"
#include "worker/ptc/data/times.h"

#include <stdio.h>

static Term expect_class(Lisp *lisp, Term term, TermType type)
{
    char wanted[32];
    if (term.type == type)
        return term;
    snprintf(wanted, sizeof wanted, "a Java %s", times_class(type));
    lisp_expected(lisp, wanted, term);
}

/* The variant is the type. */
static Term parse(Lisp *lisp, Args args)
{
    Str text = expect_str(lisp, args.at[0]);
    Term time = args.variant == TERM_LOCAL_DATE ? times_read_local_date(text)
                : args.variant == TERM_INSTANT  ? times_read_instant(text)
                                                : times_read_legacy(text);
    lisp_work(lisp, 16);
    if (time.type == TERM_NIL)
        lisp_fail(lisp, FAULT_JAVA_DOMAIN, "cannot read %s", fault_show(lisp, args.at[0]));
    return time;
}

static Term now(Lisp *lisp, Args args)
{
    (void)lisp, (void)args;
    return term_int(unix_ms());
}

static Term new_date(Lisp *lisp, Args args)
{
    if (args.count && args.at[0].type == TERM_STRING)
        return parse(lisp, args);
    int64_t millis = args.count ? java_integer(lisp, args.at[0], 64) : unix_ms();
    int64_t past = millis % 1000;
    return (Term){.type = TERM_DATE,
                  .integer = millis / 1000 - (past < 0),
                  .len = (uint32_t)((past + 1000) % 1000 * NANOS_A_MILLI)};
}

static Term between(Lisp *lisp, Args args)
{
    Term start = expect_class(lisp, args.at[0], TERM_INSTANT);
    Term end = expect_class(lisp, args.at[1], TERM_INSTANT);
    bool borrows = end.len < start.len;
    return (Term){.type = TERM_DURATION,
                  .integer = end.integer - start.integer - borrows,
                  .len = end.len + (borrows ? NANOS_A_SECOND : 0) - start.len};
}

static Term epoch_day(Lisp *lisp, Args args)
{
    return term_int(expect_class(lisp, args.at[0], TERM_LOCAL_DATE).integer);
}

enum { YEAR, MONTH, DAY };

static Term date_part(Lisp *lisp, Args args)
{
    CalendarDate date = days_to_date(expect_class(lisp, args.at[0], TERM_LOCAL_DATE).integer);
    return term_int((int64_t[]){[YEAR] = date.year, [MONTH] = date.month, [DAY] = date.day}[args.variant]);
}

/* The variant is the direction. */
static Term move_days(Lisp *lisp, Args args)
{
    Term date = expect_class(lisp, args.at[0], TERM_LOCAL_DATE);
    int64_t days = java_integer(lisp, args.at[1], 64);
    if (__builtin_mul_overflow(days, args.variant, &days) ||
        __builtin_add_overflow(date.integer, days, &date.integer) || date.integer < LOCAL_DATE_FIRST ||
        date.integer > LOCAL_DATE_LAST)
        lisp_fail(lisp, FAULT_JAVA_DOMAIN, "the date would be out of range");
    return date;
}

/* The variant is the order asked about. */
static Term is_ordered(Lisp *lisp, Args args)
{
    Term first = expect_type(lisp, args.at[0], 1 << TERM_LOCAL_DATE | 1 << TERM_INSTANT,
                             "a Java LocalDate or Instant");
    return term_bool(order_naturally(lisp, first, expect_class(lisp, args.at[1], first.type)) ==
                     args.variant);
}

static Term is_date_ordered(Lisp *lisp, Args args)
{
    return term_bool(order_naturally(lisp, expect_class(lisp, args.at[0], TERM_DATE),
                                     expect_class(lisp, args.at[1], TERM_DATE)) == args.variant);
}

/* The variant is the type. A duration is rounded towards zero, and a point in time downwards. */
static Term to_millis(Lisp *lisp, Args args)
{
    Term time = expect_class(lisp, args.at[0], (TermType)args.variant);
    bool borrows = time.integer < 0 && time.len;
    bool rounds_up = borrows && time.type == TERM_DURATION && time.len % NANOS_A_MILLI;
    int64_t past = (int64_t)(time.len / NANOS_A_MILLI) + rounds_up - (borrows ? 1000 : 0);
    int64_t millis = 0;
    if (__builtin_mul_overflow(time.integer + borrows, 1000, &millis) ||
        __builtin_add_overflow(millis, past, &millis))
        lisp_fail(lisp, FAULT_JAVA_DOMAIN, "the milliseconds do not fit 64 bits");
    return term_int(millis);
}

/* The variant is the unit, in seconds. */
static Term to_unit(Lisp *lisp, Args args)
{
    return term_int(expect_class(lisp, args.at[0], TERM_DURATION).integer / args.variant);
}

const Builtin java_time_builtins[] = {
    {{"System/currentTimeMillis", 0, 0, "", "Milliseconds since 1970."}, now, 0},
    {{"LocalDate/parse", 1, 1, "s", "A date, from text such as 2026-01-31."}, parse, TERM_LOCAL_DATE},
    {{"Instant/parse", 1, 1, "s", "An instant, from text such as 2026-01-31T09:05:00Z."},
     parse,
     TERM_INSTANT},
    {{"java.util.Date.", 0, 1, "|millis|s", "A Date: now, or from text such as Sat, 31 Jan 2026 09:05 GMT."},
     new_date,
     TERM_DATE},
    {{"Duration/between", 2, 2, "start end", "The duration between two instants."}, between, 0},
    {{".toEpochDay", 1, 1, "date", "A LocalDate's days since 1970."}, epoch_day, 0},
    {{".getYear", 1, 1, "date", "A LocalDate's year."}, date_part, YEAR},
    {{".getMonthValue", 1, 1, "date", "A LocalDate's month, from 1 to 12."}, date_part, MONTH},
    {{".getDayOfMonth", 1, 1, "date", "A LocalDate's day of the month, from 1."}, date_part, DAY},
    {{".plusDays", 2, 2, "date n", "The LocalDate n days later."}, move_days, 1},
    {{".minusDays", 2, 2, "date n", "The LocalDate n days earlier."}, move_days, -1},
    {{".isBefore", 2, 2, "a b", "Whether a LocalDate or Instant is before another."}, is_ordered, -1},
    {{".isAfter", 2, 2, "a b", "Whether a LocalDate or Instant is after another."}, is_ordered, 1},
    {{".before", 2, 2, "a b", "Whether a Date is before another."}, is_date_ordered, -1},
    {{".after", 2, 2, "a b", "Whether a Date is after another."}, is_date_ordered, 1},
    {{".toEpochMilli", 1, 1, "instant", "An Instant's milliseconds since 1970."}, to_millis, TERM_INSTANT},
    {{".getTime", 1, 1, "date", "A Date's milliseconds since 1970."}, to_millis, TERM_DATE},
    {{".toMillis", 1, 1, "duration", "A Duration's whole milliseconds."}, to_millis, TERM_DURATION},
    {{".toSeconds", 1, 1, "duration", "A Duration's whole seconds."}, to_unit, 1},
    {{".toMinutes", 1, 1, "duration", "A Duration's whole minutes."}, to_unit, 60},
    {{".toHours", 1, 1, "duration", "A Duration's whole hours."}, to_unit, 3600},
    {{".toDays", 1, 1, "duration", "A Duration's whole days."}, to_unit, SECONDS_A_DAY},
    {.run = NULL},
};
