/* Reading dates from a tenant's strings. */
#include "lib/days.h"
#include "worker/ptc/data/times.h"

#include <ctype.h>
#include <strings.h>

enum { LEGACY_MAX_BYTES = 256, GREGORIAN_FIRST_DAY = -141427, OFFSET_MAX_SECONDS = 18 * 3600, UNSET = -1 };

/* A mistake sets `failed`, which stays set, so a reader checks once, at the end. */
typedef struct {
    Str rest;
    bool failed;
} Scanner;

static bool accept(Scanner *scanner, char wanted)
{
    bool found = scanner->rest.len && toupper((uint8_t)scanner->rest.ptr[0]) == wanted;
    scanner->rest = str_skip(scanner->rest, found);
    return found;
}

static void require(Scanner *scanner, bool condition)
{
    scanner->failed |= !condition;
}

static int accept_sign(Scanner *scanner)
{
    return accept(scanner, '-') ? -1 : accept(scanner, '+');
}

static size_t digits_ahead(const Scanner *scanner)
{
    size_t count = 0;
    while (count < min_size(scanner->rest.len, 12) && isdigit((uint8_t)scanner->rest.ptr[count]))
        count++;
    return count;
}

/* Zero if it is not there. */
static int read_number(Scanner *scanner, size_t min_digits, size_t max_digits, int max)
{
    size_t count = digits_ahead(scanner);
    int64_t number = 0;
    bool valid = count >= min_digits && count <= max_digits &&
                 str_to_int(str_slice(scanner->rest, 0, count), &number) && number <= max;
    require(scanner, valid);
    scanner->rest = str_skip(scanner->rest, count);
    return valid ? (int)number : 0;
}

static int read_field(Scanner *scanner, char separator, int max)
{
    require(scanner, accept(scanner, separator));
    return read_number(scanner, 2, 2, max);
}

/* A year has four digits, or a sign and more. */
static int64_t read_day(Scanner *scanner)
{
    int sign = accept_sign(scanner);
    CalendarDate date = {.year = read_number(scanner, sign > 0 ? 5 : 4, sign ? 9 : 4, INT32_MAX)};
    require(scanner, sign >= 0 || date.year);
    date.year = sign < 0 ? -date.year : date.year;
    date.month = read_field(scanner, '-', 12);
    date.day = read_field(scanner, '-', 31);
    int64_t day = days_from_date(date);
    require(scanner, date.month && days_to_date(day).day == date.day);
    return day;
}

static Term finish(const Scanner *scanner, Term time)
{
    return scanner->failed || scanner->rest.len ? term_nil() : time;
}

Term times_read_local_date(Str text)
{
    Scanner scanner = {.rest = text};
    int64_t day = read_day(&scanner);
    return finish(&scanner, (Term){.type = TERM_LOCAL_DATE, .integer = day});
}

static uint32_t read_nanos(Scanner *scanner)
{
    size_t digits = accept(scanner, '.') ? digits_ahead(scanner) : 0;
    uint32_t nanos = digits ? (uint32_t)read_number(scanner, 1, 9, INT32_MAX) : 0;
    for (; digits < 9; digits++)
        nanos *= 10;
    return nanos;
}

static int read_offset(Scanner *scanner)
{
    if (accept(scanner, 'Z'))
        return 0;
    int sign = accept_sign(scanner);
    int seconds = read_number(scanner, 2, 2, 18) * 3600;
    seconds += read_field(scanner, ':', 59) * 60;
    seconds += scanner->rest.len ? read_field(scanner, ':', 59) : 0;
    require(scanner, sign && seconds <= OFFSET_MAX_SECONDS);
    return sign * seconds;
}

/* 24:00:00 is the next midnight, and the leap second 23:59:60 is read as the second before it. */
Term times_read_instant(Str text)
{
    Scanner scanner = {.rest = text};
    int64_t day = read_day(&scanner);
    int hour = read_field(&scanner, 'T', 24);
    int minute = read_field(&scanner, ':', 59);
    int second = read_field(&scanner, ':', hour == 23 && minute == 59 ? 60 : 59);
    uint32_t nanos = read_nanos(&scanner);
    require(&scanner, hour < 24 || (!minute && !second && !nanos));
    int64_t seconds =
        day * SECONDS_A_DAY + hour * 3600 + minute * 60 + min_i64(second, 59) - read_offset(&scanner);
    return finish(&scanner, (Term){.type = TERM_INSTANT, .len = nanos, .integer = seconds});
}

/* The parts of an English date, which may come in any order. */
typedef struct {
    CalendarDate date;
    int hour, seconds_past, offset_seconds;
} Legacy;

/* The position of the name that `word` begins, or UNSET. */
static int position_among(Str word, const char *names)
{
    Str rest = str_from(names);
    for (int position = 0; rest.len && word.len >= 2; position++) {
        Str name = str_cut(&rest, ' ');
        if (word.len <= name.len && strncasecmp(word.ptr, name.ptr, word.len) == 0)
            return position;
    }
    return UNSET;
}

static void read_word(Scanner *scanner, Legacy *parts)
{
    static const int zone_hours[] = {0, 0, -5, -4, -6, -5, -7, -6, -8, -7};
    Str word = {scanner->rest.ptr, 0};
    while (word.len < scanner->rest.len && isalpha((uint8_t)word.ptr[word.len]))
        word.len++;
    scanner->rest = str_skip(scanner->rest, word.len);
    int month = position_among(
        word, "january february march april may june july august september october november december");
    int zone = position_among(word, "gmt utc est edt cst cdt mst mdt pst pdt");
    int half = position_among(word, "am pm");
    if (month != UNSET) {
        require(scanner, !parts->date.month);
        parts->date.month = month + 1;
    } else if (zone != UNSET) {
        parts->offset_seconds = zone_hours[zone] * 3600;
    } else if (half != UNSET) {
        require(scanner, parts->hour >= 1 && parts->hour <= 12);
        parts->hour = parts->hour % 12 + 12 * half;
    } else {
        require(scanner,
                position_among(word, "monday tuesday wednesday thursday friday saturday sunday") != UNSET);
    }
}

static void read_legacy_number(Scanner *scanner, Legacy *parts)
{
    bool is_year = digits_ahead(scanner) >= 4;
    int number = read_number(scanner, 1, 8, INT32_MAX);
    if (is_year) {
        require(scanner, !parts->date.year);
        parts->date.year = number;
    } else if (accept(scanner, ':')) {
        require(scanner, parts->hour == UNSET && number < 24);
        parts->hour = number;
        parts->seconds_past = read_number(scanner, 1, 2, 59) * 60;
        parts->seconds_past += accept(scanner, ':') ? read_number(scanner, 1, 2, 59) : 0;
    } else {
        int *field = accept(scanner, '/') && !parts->date.month ? &parts->date.month : &parts->date.day;
        require(scanner, !*field && number);
        *field = number;
    }
}

/* +2, +0200 or +02:00. */
static void read_legacy_offset(Scanner *scanner, Legacy *parts)
{
    int sign = accept_sign(scanner);
    int number = read_number(scanner, 1, 4, 2359);
    int minutes = number < 24 ? number * 60 : number / 100 * 60 + number % 100;
    minutes += accept(scanner, ':') ? read_number(scanner, 2, 2, 59) : 0;
    parts->offset_seconds = sign * minutes * 60;
}

/* Java guesses at short years and switches calendars in 1582. Both are refused here. */
Term times_read_legacy(Str text)
{
    Scanner scanner = {.rest = text, .failed = text.len > LEGACY_MAX_BYTES};
    Legacy parts = {.hour = UNSET};
    while (scanner.rest.len && !scanner.failed) {
        uint8_t next = (uint8_t)scanner.rest.ptr[0];
        if (isdigit(next))
            read_legacy_number(&scanner, &parts);
        else if (next == '+' || (next == '-' && parts.hour != UNSET))
            read_legacy_offset(&scanner, &parts);
        else if (!accept(&scanner, ' ') && !accept(&scanner, ',') && !accept(&scanner, '-'))
            read_word(&scanner, &parts);
    }
    CalendarDate date = parts.date;
    int64_t day = days_from_date(date);
    require(&scanner,
            date.month && date.month <= 12 && date.day && date.day <= 31 && day >= GREGORIAN_FIRST_DAY);
    int64_t seconds =
        day * SECONDS_A_DAY + max_i64(parts.hour, 0) * 3600 + parts.seconds_past - parts.offset_seconds;
    return finish(&scanner, (Term){.type = TERM_DATE, .integer = seconds});
}
