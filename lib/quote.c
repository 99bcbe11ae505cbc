/* Quoting and escaping, for the worker and the `ainl` command. Any bytes are safe. */
#include "lib/quote.h"

#include "lib/utf8.h"

#include <unictype.h>

bool quote_is_printable(uint32_t point)
{
    if (point < 0x80)
        return point >= ' ' && point <= '~';
    return !uc_is_general_category_withtable(point, UC_CATEGORY_MASK_C | UC_CATEGORY_MASK_Z);
}

void quote_escape(Buf *out, uint32_t point)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (point < sizeof letters && letters[point])
        buf_printf(out, "\\%c", letters[point]);
    else
        buf_printf(out, point > 0xFFFF ? "\\U%08x" : point > 0xFF ? "\\u%04x" : "\\x%02x", point);
}

void quote_python(Buf *out, Str text, bool ascii_only)
{
    bool needs_double = text.len && memchr(text.ptr, '\'', text.len) && !memchr(text.ptr, '"', text.len);
    char quote = needs_double ? '"' : '\'';
    buf_add_char(out, quote);
    while (text.len) {
        uint32_t point = utf8_take(&text);
        if (point == '\\' || point == (uint32_t)quote)
            buf_add_char(out, '\\');
        if (quote_is_printable(point) && (point < 0x80 || !ascii_only))
            utf8_add(out, point);
        else
            quote_escape(out, point);
        if (out->budget)
            budget_work(out->budget, 1);
    }
    buf_add_char(out, quote);
}
