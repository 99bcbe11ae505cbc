/* Writing log lines. Runs everywhere but the zygote and workers, which have no log. */
#include "lib/log.h"

#include "lib/document.h"

#include <sys/uio.h>

enum { FIELD_MAX_BYTES = 512 }; /* Keeps a line within PIPE_BUF, so lines from two processes never mix. */

static bool quiet;

void log_be_quiet(void)
{
    quiet = true;
}

void log_fields(LogLevel level, const char *event, const LogField *fields, size_t count)
{
    if (quiet && level == LOG_ROUTINE)
        return;
    AUTO_JSON json_object *line = document_new();
    document_set_int(line, "unix_ms", unix_ms());
    document_set_text(line, "event", str_from(event));
    for (size_t i = 0; i < count; i++) {
        if (fields[i].text.ptr)
            document_set_text(line, fields[i].key, str_slice(fields[i].text, 0, FIELD_MAX_BYTES));
        else
            document_set_int(line, fields[i].key, fields[i].number);
    }
    Str text = document_text(line);
    if (writev(STDERR_FILENO, (struct iovec[]){{(void *)text.ptr, text.len}, {"\n", 1}}, 2) < 0)
        return; /* A full disk or a closed pipe must not stop the service. */
}
