/* Drawing an excerpt. The line and its columns come from the service, and may be anything. */
#include "cli/output/excerpt.h"

#include "cli/output/terminal.h"
#include "lib/utf8.h"

enum {
    TAB_COLUMNS = 4,
    POINTS_BEFORE_MAX = 80, /* A longer line is cut to the part around the caret. */
    POINTS_SHOWN_MAX = 160,
};

/* Makes `start` and `end` count from the beginning of `source`, and lie within it. */
static Excerpt within_source(Excerpt excerpt)
{
    Str statement = str_trim(excerpt.source);
    size_t indent = statement.len ? (size_t)(statement.ptr - excerpt.source.ptr) : 0;
    excerpt.source = str_slice(excerpt.source, 0, indent + statement.len);
    size_t points = utf8_length(excerpt.source);
    bool whole = excerpt.start == 0 && excerpt.end == 0;
    size_t width = whole ? points : excerpt.end - min_size(excerpt.start, excerpt.end);
    excerpt.start =
        min_size(whole ? indent : excerpt.start - min_size(excerpt.offset, excerpt.start), points);
    excerpt.end = excerpt.start + min_size(width, points - excerpt.start);
    return excerpt;
}

static void repeat(FILE *out, char mark, size_t count)
{
    while (count--)
        fputc(mark, out);
}

/* Prints the next `count` code points of `*rest`, and returns the column reached. Tabs become spaces. */
static size_t show(FILE *out, Str *rest, size_t count, size_t column)
{
    for (; count && rest->len; count--) {
        uint32_t point = utf8_take(rest);
        size_t to_tab_stop = point == '\t' ? TAB_COLUMNS - column % TAB_COLUMNS : 0;
        repeat(out, ' ', to_tab_stop);
        column += to_tab_stop ? to_tab_stop : terminal_put(out, point);
    }
    return column;
}

void excerpt_print(FILE *out, Excerpt excerpt)
{
    excerpt = within_source(excerpt);
    size_t before = min_size(excerpt.start, POINTS_BEFORE_MAX);
    size_t marked = min_size(excerpt.end - excerpt.start, POINTS_SHOWN_MAX - before);
    Str rest = str_skip(excerpt.source, utf8_prefix(excerpt.source, excerpt.start - before).len);
    const char *cut = before < excerpt.start || excerpt.offset ? "..." : "";

    int margin = fprintf(out, "%5zu ", excerpt.line);
    fprintf(out, "| %s", cut);
    size_t from = show(out, &rest, before, strlen(cut));
    size_t to = show(out, &rest, marked, from);
    show(out, &rest, POINTS_SHOWN_MAX - before - marked, to);
    fprintf(out, "%s\n%*s| %*s^", rest.len ? "..." : "", margin, "", (int)from, "");
    repeat(out, '~', to > from ? to - from - 1 : 0);
    fputc('\n', out);
}
