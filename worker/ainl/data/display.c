/* The text forms of values. Runs in the worker, on values of any size, depth and sharing. */
#include "worker/ainl/data/display.h"

#include "lib/number.h"
#include "lib/quote.h"

static void write_value(Context *context, Buf *out, Value value, DisplayStyle style, int depth);

static void write_container(Context *context, Buf *out, Value value, DisplayStyle style, int depth)
{
    bool is_map = value.type == VALUE_MAP;
    buf_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < map_len(value) + list_len(value) && context_descend(context, depth); i++) {
        buf_add_c(out, i ? ", " : "");
        if (is_map) {
            quote_python(out, value_str(map_at(value, i).key), style == DISPLAY_ASCII);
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
        quote_python(out, value_str(value), style == DISPLAY_ASCII);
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
