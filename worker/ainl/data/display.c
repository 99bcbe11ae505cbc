/* The text forms of values. Runs in the worker, on values of any size, depth and sharing. */
#include "worker/ainl/data/display.h"

#include "lib/number.h"
#include "lib/utf8.h"

#include <unictype.h>

static bool is_printable(uint32_t point, DisplayStyle style)
{
    if (point < 0x80)
        return point >= ' ' && point < 0x7F;
    return style != DISPLAY_ASCII &&
           !uc_is_general_category_withtable(point, UC_CATEGORY_MASK_C | UC_CATEGORY_MASK_Z);
}

static void write_escape(Buf *out, uint32_t point)
{
    if (point == '\n' || point == '\r' || point == '\t')
        buf_add_c(out, point == '\n' ? "\\n" : point == '\r' ? "\\r" : "\\t");
    else if (point <= 0xFF)
        buf_printf(out, "\\x%02x", point);
    else if (point <= 0xFFFF)
        buf_printf(out, "\\u%04x", point);
    else
        buf_printf(out, "\\U%08x", point);
}

void display_quoted(Buf *out, Str text, DisplayStyle style)
{
    char quote =
        text.len && memchr(text.ptr, '\'', text.len) && !memchr(text.ptr, '"', text.len) ? '"' : '\'';
    buf_add_char(out, quote);
    while (text.len) {
        uint32_t point = utf8_take(&text);
        if (point == '\\' || point == (uint32_t)quote)
            buf_add_char(out, '\\');
        if (is_printable(point, style))
            utf8_add(out, point);
        else
            write_escape(out, point);
        budget_work(out->budget, 1);
    }
    buf_add_char(out, quote);
}

static void write_value(Context *context, Buf *out, Value value, DisplayStyle style, int depth);

static void write_container(Context *context, Buf *out, Value value, DisplayStyle style, int depth)
{
    bool is_map = value.type == VALUE_MAP;
    buf_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < map_len(value) + list_len(value) && context_descend(context, depth); i++) {
        buf_add_c(out, i ? ", " : "");
        if (is_map) {
            display_quoted(out, value_str(map_at(value, i).key), style);
            buf_add_c(out, ": ");
        }
        write_value(context, out, is_map ? map_at(value, i).value : list_at(value, i), style, depth);
    }
    buf_add_char(out, is_map ? '}' : ']');
}

static void write_value(Context *context, Buf *out, Value value, DisplayStyle style, int depth)
{
    if (value.type == VALUE_LIST || value.type == VALUE_MAP)
        write_container(context, out, value, style == DISPLAY_PLAIN ? DISPLAY_QUOTED : style, depth + 1);
    else if (value.type == VALUE_STRING && style != DISPLAY_PLAIN)
        display_quoted(out, value_str(value), style);
    else if (value.type == VALUE_INT)
        number_write_int(out, value.integer);
    else if (value.type == VALUE_FLOAT)
        number_write_float(out, value.real);
    else if (value.type == VALUE_BOOL || value.type == VALUE_NULL)
        buf_add_c(out, value.type == VALUE_NULL ? "None" : value.boolean ? "True" : "False");
    else
        buf_add(out, value_str(value));
    context_work(context, 1 + value.len / 16);
}

void display(Context *context, Buf *out, Value value, DisplayStyle style)
{
    write_value(context, out, value, style, 0);
}

Value to_string(Context *context, Value value)
{
    if (value.type == VALUE_STRING)
        return value;
    AUTO_BUF Buf text = context_buf(context);
    display(context, &text, value, DISPLAY_PLAIN);
    return value_string(context->heap, buf_str(&text));
}

Value to_json(Context *context, Value value, unsigned style)
{
    AUTO_BUF Buf text = context_buf(context);
    Error err;
    if (!json_write(&text, value, style | JSON_SPACED | JSON_NON_FINITE, &err))
        context_fail(context, CAUSE_VALUE, "%s", err.message);
    return value_string(context->heap, buf_str(&text));
}
