/* Reading cron expressions as crontab(5) describes them. Runs in the store and the worker, on a tenant's
 * short text. */
#include "lib/cron.h"

#include "lib/calendar.h"
#include "lib/days.h"

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELD_COUNT };
enum {
    EXPRESSION_MAX_BYTES = 256,
    HOUR_S = 3600,
    HORIZON_S = 9 * 366 * SECONDS_A_DAY /* Past any 29 February. */
};

static const struct {
    const char *name;
    int64_t first, last;
    const char *words; /* Three letters for each value, from the first. */
} fields[FIELD_COUNT] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"weekday", 0, 7, "sunmontuewedthufrisat"},
};

static const char *const shorthands[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

typedef struct {
    uint64_t values[FIELD_COUNT];
    bool either_day; /* Day and weekday are both restricted, so matching one is enough. */
} Cron;

static bool read_value(Str text, size_t field, int64_t *value)
{
    const char *words = fields[field].words;
    for (size_t i = 0; text.len == 3 && words[3 * i]; i++) {
        *value = fields[field].first + (int64_t)i;
        if (strncasecmp(text.ptr, words + 3 * i, 3) == 0)
            return true;
    }
    return str_to_int(text, value) && *value >= fields[field].first && *value <= fields[field].last;
}

/* A star, "5" or "1-5", each with an optional "/step". */
static bool read_range(Str text, size_t field, uint64_t *values)
{
    Str step_text = text;
    Str range = str_cut(&step_text, '/');
    Str last_text = range;
    Str first_text = str_cut(&last_text, '-');
    bool has_step = range.len < text.len;
    int64_t first = fields[field].first;
    int64_t last = fields[field].last;
    int64_t step = 1;
    if (has_step && (!str_to_int(step_text, &step) || step < 1 || step > 60))
        return false;
    if (!str_is(range, "*") && !read_value(first_text, field, &first))
        return false;
    if (first_text.len < range.len && !read_value(last_text, field, &last))
        return false;
    if (field == WEEKDAY && first > 0 && last == 0) /* As in fri-sun. */
        last = 7;
    if (!str_is(range, "*") && first_text.len == range.len && !has_step)
        last = first;
    for (int64_t value = first; value <= last; value += step)
        *values |= (uint64_t)1 << (field == WEEKDAY ? value % 7 : value);
    return first <= last;
}

static Str next_word(Str *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != ' ' && rest->ptr[len] != '\t')
        len++;
    Str word = str_slice(*rest, 0, len);
    *rest = str_trim(str_skip(*rest, len));
    return word;
}

static bool read_fields(Str rest, Cron *cron, Error *err)
{
    *cron = (Cron){.either_day = true};
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        Str word = next_word(&rest);
        bool ok = word.len && !str_ends(word, ",");
        for (Str list = word; ok && list.len;)
            ok = read_range(str_cut(&list, ','), field, &cron->values[field]);
        if (!ok)
            return error_set(err, ERR_BAD_REQUEST, "its %s, '%.*s', is not from %d to %d", fields[field].name,
                             STR_ARG(word), (int)fields[field].first, (int)fields[field].last);
        if ((field == DAY || field == WEEKDAY) && str_starts(word, "*"))
            cron->either_day = false;
    }
    return rest.len == 0 || error_set(err, ERR_BAD_REQUEST, "it has more than five fields");
}

static bool has(const Cron *cron, size_t field, int value)
{
    return cron->values[field] >> value & 1;
}

static bool find_next(const Cron *cron, int64_t after_s, int64_t *next_s)
{
    for (time_t at = after_s / 60 * 60 + 60; at < after_s + HORIZON_S;) {
        struct tm time = calendar_split(at);
        bool day = has(cron, DAY, time.tm_mday);
        bool weekday = has(cron, WEEKDAY, time.tm_wday);
        if (!has(cron, MONTH, time.tm_mon + 1) || !(cron->either_day ? day || weekday : day && weekday)) {
            at += SECONDS_A_DAY - at % SECONDS_A_DAY;
        } else if (!has(cron, HOUR, time.tm_hour)) {
            at += HOUR_S - at % HOUR_S;
        } else if (!has(cron, MINUTE, time.tm_min)) {
            at += 60;
        } else {
            *next_s = at;
            return true;
        }
    }
    return false;
}

static bool next_interval(Str interval, int64_t after_s, int64_t *next_s, Error *err)
{
    int64_t unit_s = str_ends(interval, "s")   ? 1
                     : str_ends(interval, "m") ? 60
                     : str_ends(interval, "h") ? HOUR_S
                                               : 0;
    int64_t count = 0;
    if (!unit_s || !str_to_int(str_slice(interval, 0, interval.len - 1), &count) || count < 1 ||
        count > HORIZON_S / unit_s)
        return error_set(err, ERR_BAD_REQUEST, "@every takes a time such as 30s, 5m or 2h");
    *next_s = (after_s / (count * unit_s) + 1) * count * unit_s;
    return true;
}

bool cron_next(Str expression, int64_t after_s, int64_t *next_s, Error *err)
{
    Str text = str_trim(expression);
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (str_is_nocase(text, shorthands[i][0]))
            text = str_from(shorthands[i][1]);
    Cron cron;
    bool ok = expression.len <= EXPRESSION_MAX_BYTES || error_set(err, ERR_BAD_REQUEST, "it is too long");
    if (ok && str_starts(text, "@every "))
        ok = next_interval(str_trim(str_skip(text, strlen("@every "))), after_s, next_s, err);
    else if (ok)
        ok = read_fields(text, &cron, err) &&
             (find_next(&cron, after_s, next_s) || error_set(err, ERR_BAD_REQUEST, "that date never comes"));
    return ok || error_set(err, ERR_BAD_REQUEST, "the schedule '%.*s' is not cron: %s", STR_ARG(expression),
                           err->message);
}
