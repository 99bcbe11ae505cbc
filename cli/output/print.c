/* Printing values from a service. They came through json_read, which bounds how deep they nest. */
#include "cli/output/print.h"

#include "cli/output/terminal.h"
#include "lib/json.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "lib/utf8.h"

static void put_json_point(FILE *out, uint32_t point)
{
    if (quote_is_printable(point))
        terminal_put(out, point);
    else if (point > 0xFFFF)
        fprintf(out, "\\u%04x\\u%04x", 0xD800 + ((point - 0x10000) >> 10), 0xDC00 + (point & 0x3FF));
    else
        fprintf(out, "\\u%04x", point);
}

/* Most text needs no look at its code points. */
static void copy_plain_ascii(FILE *out, Str *rest)
{
    size_t count = 0;
    for (const char *at = rest->ptr;
         count < rest->len && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\'; at++)
        count++;
    fwrite_unlocked(rest->ptr, 1, count, out);
    *rest = str_skip(*rest, count);
}

/* Copies a string whose opening quote has been taken, escaping what JSON allows but a terminal should not
 * get. */
static void copy_json_string(FILE *out, Str *rest)
{
    for (uint32_t point = 0; point != '"' && rest->len;) {
        copy_plain_ascii(out, rest);
        point = utf8_take(rest);
        put_json_point(out, point);
        if (point == '\\')
            put_json_point(out, utf8_take(rest));
    }
}

static void break_line(FILE *out, PrintLayout layout, int depth)
{
    if (layout == PRINT_INDENTED)
        fprintf(out, "\n%*s", 2 * depth, "");
}

/* `json` is json_write's compact text, so only strings need care. */
static void lay_out(FILE *out, Str json, PrintLayout layout)
{
    int depth = 0;
    for (bool just_opened = false; json.len;) {
        uint32_t mark = utf8_take(&json);
        bool closes = mark == '}' || mark == ']';
        depth -= closes;
        if (just_opened != closes)
            break_line(out, layout, depth);
        fputc_unlocked((int)mark, out);
        just_opened = mark == '{' || mark == '[';
        depth += just_opened;
        if (mark == '"')
            copy_json_string(out, &json);
        else if (mark == ',')
            break_line(out, layout, depth);
        else if (mark == ':' && layout == PRINT_INDENTED)
            fputc_unlocked(' ', out);
    }
}

void print_json(FILE *out, Value value, PrintLayout layout)
{
    AUTO_BUF Buf json = {0};
    Error err;
    if (!json_write(&json, value, JSON_NON_FINITE, &err))
        fatal("%s", err.message);
    lay_out(out, buf_str(&json), layout);
    fputc('\n', out);
}

char *print_json_lines(const Value *values, size_t count, PrintLayout layout)
{
    char *text = NULL;
    size_t len = 0;
    FILE *memory = must(open_memstream(&text, &len));
    for (size_t i = 0; i < count; i++)
        print_json(memory, values[i], layout);
    bool had_failed = ferror(memory);
    if (fclose(memory) != 0 || had_failed)
        fatal("out of memory");
    return text;
}

static void put_literal_string(FILE *out, Str text)
{
    AUTO_BUF Buf quoted = {0};
    quote_python(&quoted, text, false);
    if (quoted.failed)
        fatal("out of memory");
    fwrite_unlocked(quoted.ptr, 1, quoted.len, out);
}

static void put_literal_number(FILE *out, Value number)
{
    AUTO_BUF Buf digits = {0};
    if (number.type == VALUE_INT)
        number_write_int(&digits, number.integer);
    else if (number.type == VALUE_FLOAT)
        number_write_float(&digits, number.real);
    terminal_write(out, number.type == VALUE_LONG_INT ? value_str(number) : buf_str(&digits));
}

static void put_literal_list(FILE *out, Value list)
{
    fputc('[', out);
    for (size_t i = 0; i < list_len(list); i++) {
        fputs(i ? ", " : "", out);
        print_bare_literal(out, list_at(list, i));
    }
    fputc(']', out);
}

static void put_literal_map(FILE *out, Value map)
{
    fputc('{', out);
    for (size_t i = 0; i < map_len(map); i++) {
        fputs(i ? ", " : "", out);
        print_bare_literal(out, map_at(map, i).key);
        fputs(": ", out);
        print_bare_literal(out, map_at(map, i).value);
    }
    fputc('}', out);
}

void print_bare_literal(FILE *out, Value value)
{
    if (value.type == VALUE_NULL)
        fputs("None", out);
    else if (value.type == VALUE_BOOL)
        fputs(value.boolean ? "True" : "False", out);
    else if (value.type == VALUE_STRING)
        put_literal_string(out, value_str(value));
    else if (value.type == VALUE_LIST)
        put_literal_list(out, value);
    else if (value.type == VALUE_MAP)
        put_literal_map(out, value);
    else
        put_literal_number(out, value);
}

void print_literal(FILE *out, Value value)
{
    print_bare_literal(out, value);
    fputc('\n', out);
}
