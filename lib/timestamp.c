/* Times as text. Runs in the broker, the store and the `ainl` command; what is read is a tenant's. */
#include "lib/timestamp.h"

#include "lib/calendar.h"

#include <ctype.h>

void timestamp_write(Buf *out, int64_t at_ms)
{
    buf_add_char(out, '"');
    calendar_write(out, at_ms / 1000);
    buf_printf(out, ".%03d000+00:00\"", (int)(at_ms % 1000));
}

bool timestamp_read(Str text, int64_t *at_ms)
{
    char terminated[64];
    struct tm time = {0};
    const char *rest =
        str_to_c(text, terminated, sizeof terminated) ? strptime(terminated, "%Y-%m-%d", &time) : NULL;
    if (rest && (*rest == 'T' || *rest == 't' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &time);
    if (rest && *rest == ':')
        rest = strptime(rest + 1, "%S", &time);
    int64_t fraction_ms = 0;
    if (rest && *rest == '.')
        for (int64_t place = 100; isdigit((unsigned char)*++rest); place /= 10)
            fraction_ms += (*rest - '0') * place;
    if (rest && *rest)
        rest = strptime(rest, "%z", &time);
    int64_t offset_s = time.tm_gmtoff;
    int day = time.tm_mday; /* timegm turns 30 February into a day of March. */
    time.tm_sec = (int)min_i64(time.tm_sec, 59);
    *at_ms = (timegm(&time) - offset_s) * 1000 + fraction_ms;
    return rest && !*rest && time.tm_mday == day;
}
