/* Tables of what a service or a file said, which may be any text of any length. */
#include "cli/output/table.h"

#include "cli/fields.h"
#include "cli/output/terminal.h"
#include "lib/json.h"
#include "lib/utf8.h"

enum { GAP_COLUMNS = 2, PADDED_MAX = 64 /* One long cell does not widen every line. */ };

static void add_cell(Buf *text, Value value)
{
    Error err;
    for (size_t i = 0; i < list_len(value); i++) {
        buf_add_c(text, i ? ", " : "");
        add_cell(text, list_at(value, i));
    }
    if (value.type == VALUE_NULL || (value.type == VALUE_LIST && value.len == 0))
        buf_add_char(text, '-');
    else if (value.type == VALUE_STRING)
        buf_add(text, value_str(value));
    else if (value.type != VALUE_LIST && !json_write(text, value, JSON_SPACED | JSON_NON_FINITE, &err))
        fatal("%s", err.message);
}

static size_t column_width(Column column, Value rows)
{
    size_t width = strlen(column.heading);
    for (size_t i = 0; i < list_len(rows); i++) {
        AUTO_BUF Buf text = {0};
        add_cell(&text, field(list_at(rows, i), column.key));
        width = max_size(width, min_size(utf8_length(buf_str(&text)), PADDED_MAX));
    }
    return width;
}

static void put_text(Str text, size_t width, bool ends_line)
{
    size_t used = terminal_write(stdout, text);
    if (ends_line)
        putchar('\n');
    else
        printf("%*s", (int)(width - min_size(used, width) + GAP_COLUMNS), "");
}

static void put_cell(Value value, size_t width, bool ends_line)
{
    AUTO_BUF Buf text = {0};
    add_cell(&text, value);
    put_text(buf_str(&text), width, ends_line);
}

void table_print(const Column *columns, size_t column_count, Value rows)
{
    AUTO_FREE size_t *widths = must(calloc(column_count, sizeof *widths));
    for (size_t i = 0; i < column_count; i++) {
        widths[i] = column_width(columns[i], rows);
        put_text(str_from(columns[i].heading), widths[i], i + 1 == column_count);
    }
    for (size_t row = 0; row < list_len(rows); row++)
        for (size_t i = 0; i < column_count; i++)
            put_cell(field(list_at(rows, row), columns[i].key), widths[i], i + 1 == column_count);
}

void table_print_one(const Column *columns, size_t column_count, Value object)
{
    size_t width = 0;
    for (size_t i = 0; i < column_count; i++)
        width = max_size(width, strlen(columns[i].heading));
    for (size_t i = 0; i < column_count; i++) {
        if (!map_find(object, str_from(columns[i].key)))
            continue;
        put_text(str_from(columns[i].heading), width, false);
        put_cell(field(object, columns[i].key), 0, true);
    }
}
