/* Writing log lines. Runs everywhere but the zygote and workers, which have no log. */
#include "lib/log.h"

#include "lib/json.h"
#include "lib/number.h"

/* No event has two long fields, so a line stays within PIPE_BUF, and those of two processes never mix. */
enum { FIELD_MAX_BYTES = 512 };

static bool quiet;

void log_be_quiet(void)
{
    quiet = true;
}

static void add_field(Buf *line, LogField field)
{
    buf_add_c(line, line->len ? ",\"" : "{\"");
    buf_add_c(line, field.key);
    buf_add_c(line, "\":");
    if (field.text.ptr)
        json_write_string(line, str_slice(field.text, 0, FIELD_MAX_BYTES));
    else
        number_write_int(line, field.number);
}

void log_fields(LogLevel level, const char *event, const LogField *fields, size_t count)
{
    if (quiet && level == LOG_ROUTINE)
        return;
    AUTO_BUF Buf line = {0};
    add_field(&line, (LogField)LOG_NUMBER("unix_ms", unix_ms()));
    add_field(&line, (LogField)LOG_TEXT("event", event));
    for (size_t i = 0; i < count; i++)
        add_field(&line, fields[i]);
    buf_add_c(&line, "}\n");
    if (line.failed || write(STDERR_FILENO, line.ptr, line.len) < 0)
        return; /* A full disk or a closed pipe must not stop the service. */
}
