/* Escaping untrusted text. It is done for files and pipes too, since they end up on terminals. */
#include "cli/terminal.h"

#include "lib/utf8.h"

#include <stdarg.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

bool terminal_can_show(uint32_t point)
{
    return (point >= ' ' && point <= '~') ||
           !uc_is_general_category_withtable(point, UC_CATEGORY_MASK_C | UC_CATEGORY_MASK_Z);
}

static int put_escape(FILE *out, uint32_t point)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (point < sizeof letters && letters[point])
        return fprintf(out, "\\%c", letters[point]);
    return fprintf(out, point > 0xFFFF ? "\\U%08x" : point > 0xFF ? "\\u%04x" : "\\x%02x", point);
}

size_t terminal_put(FILE *out, uint32_t point)
{
    if (!terminal_can_show(point))
        return (size_t)max_i64(put_escape(out, point), 0);
    uint8_t bytes[4];
    fwrite_unlocked(bytes, 1, (size_t)u8_uctomb(bytes, point, sizeof bytes), out);
    return point <= '~' ? 1 : (size_t)max_i64(uc_width(point, "UTF-8"), 0);
}

void terminal_write(FILE *out, Str text)
{
    while (text.len)
        terminal_put(out, utf8_take(&text));
}

void terminal_write_lines(FILE *out, Str text)
{
    while (text.len) {
        terminal_write(out, str_cut(&text, '\n'));
        fputc('\n', out);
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
