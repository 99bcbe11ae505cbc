/* Escaping untrusted text. It is done for files and pipes too, since they end up on terminals. */
#include "cli/output/terminal.h"

#include "lib/quote.h"
#include "lib/utf8.h"

#include <stdarg.h>
#include <unistr.h>
#include <uniwidth.h>

size_t terminal_put(FILE *out, uint32_t point)
{
    if (!quote_is_printable(point)) {
        AUTO_BUF Buf escape = {0};
        quote_escape(&escape, point);
        return fwrite_unlocked(buf_str(&escape).ptr, 1, escape.len, out);
    }
    uint8_t bytes[4];
    fwrite_unlocked(bytes, 1, (size_t)u8_uctomb(bytes, point, sizeof bytes), out);
    return point <= '~' ? 1 : (size_t)max_i64(uc_width(point, "UTF-8"), 0);
}

size_t terminal_write(FILE *out, Str text)
{
    size_t columns = 0;
    while (text.len)
        columns += terminal_put(out, utf8_take(&text));
    return columns;
}

void terminal_write_lines(FILE *out, Str text)
{
    while (text.len) {
        terminal_write(out, str_cut(&text, '\n'));
        fputc('\n', out);
    }
}

void terminal_write_file(Str text)
{
    if (!isatty(STDOUT_FILENO)) {
        fwrite(text.ptr, 1, text.len, stdout);
        return;
    }
    while (text.len) {
        text = str_skip(text, str_starts(text, "\r\n"));
        uint32_t point = utf8_take(&text);
        if (point == '\n' || point == '\t')
            putchar((int)point);
        else
            terminal_put(stdout, point);
    }
}

void terminal_say(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("ainl: ", stderr);
    terminal_write(stderr, str_from(message));
    fputc('\n', stderr);
}
