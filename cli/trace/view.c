/* Laying out rows. Every part is a workflow's text, so it is escaped for the terminal and cut to a width. */
#include "cli/trace/view.h"

#include "cli/fields.h"
#include "cli/output/terminal.h"
#include "cli/trace/trajectory.h"
#include "lib/json.h"
#include "lib/timestamp.h"
#include "lib/utf8.h"

#include <inttypes.h>

enum { LABEL_COLUMNS = 12, STEP_COLUMNS = 44, POINTS_MAX = 100 };

typedef struct {
    size_t run, failures;
    int64_t started_ms;
} View;

static void add_json(Buf *text, Value value)
{
    Error err;
    if (!json_write(text, value, JSON_SPACED | JSON_NON_FINITE, &err))
        fatal("%s", err.message);
}

static void add_operand(Buf *text, Value plain, Value written, bool has_arrow)
{
    for (size_t i = 0; i < list_len(plain); i++)
        add_operand(text, list_at(plain, i), list_at(written, i), has_arrow);
    Str word = value_str(plain);
    if (plain.type == VALUE_NULL || plain.type == VALUE_LIST ||
        (plain.type == VALUE_STRING && !word.len && !written.len))
        return;
    buf_add_c(text, has_arrow && !str_starts(word, "->") ? " ->" : " ");
    if (written.type == VALUE_STRING)
        buf_add(text, value_str(written));
    else if (plain.type == VALUE_STRING && !memchr(word.ptr, ' ', word.len))
        buf_add(text, word);
    else
        add_json(text, plain);
}

static void add_step(Buf *text, const Row *row)
{
    buf_add(text, field_text(row->fields, "operation"));
    for (Str keys = str_from(row->op->layout); keys.len;) {
        Str key = str_cut(&keys, ' ');
        bool has_arrow = str_starts(key, ">");
        key = str_skip(key, has_arrow);
        add_operand(text, map_get(row->step, key), map_get(field(row->step, "written"), key), has_arrow);
    }
}

static void put_cell(Str text, size_t columns)
{
    Str shown = utf8_prefix(text, POINTS_MAX);
    size_t used =
        terminal_write(stdout, shown) + terminal_write(stdout, shown.len < text.len ? STR("...") : STR(""));
    if (columns)
        printf("%*s", (int)(columns - min_size(used, columns) + 2), "");
}

static void put_outcome(const Row *row)
{
    Value output = field(row->fields, "output");
    AUTO_BUF Buf text = {0};
    buf_add_c(&text, row->failed ? "FAILED: " : "");
    if (row->failed && field(output, "error").type == VALUE_STRING)
        buf_add(&text, field_text(output, "error"));
    else
        add_json(&text, output);
    put_cell(buf_str(&text), 0);
    putchar('\n');
}

static void put_heading(View *view, size_t run, Str timestamp)
{
    printf("%sRun %zu  ", view->run ? "\n" : "", run);
    put_cell(timestamp, 0);
    printf("\n%6s %7s %5s  %-*s  %-*s  RESULT\n", "#", "MS", "LINE", LABEL_COLUMNS, "LABEL", STEP_COLUMNS,
           "STEP");
    view->run = run;
}

static void put_row(void *context, const Row *row, const Intake *intake, const Follower *follower)
{
    (void)intake;
    View *view = context;
    int64_t at_ms = 0;
    if (!timestamp_read(field_text(row->fields, "timestamp"), &at_ms))
        at_ms = view->started_ms;
    if (view->run != follower->frame.run) {
        put_heading(view, follower->frame.run, field_text(row->fields, "timestamp"));
        view->started_ms = at_ms;
    }
    view->failures += row->failed && !row->op->enters_label;
    printf("%6zu %7" PRId64 " %5zu  ", field_count(row->fields, "step_id"), at_ms - view->started_ms,
           row->site.line);
    put_cell(field_text(row->fields, "label"), LABEL_COLUMNS);
    AUTO_BUF Buf step = {0};
    add_step(&step, row);
    put_cell(buf_str(&step), STEP_COLUMNS);
    put_outcome(row);
}

Value trace_view(Heap *heap, int fd, const char *name)
{
    View view = {0};
    Value report = value_map(heap, 0);
    trajectory_read(heap, (TrajectoryReader){fd, name, .visit = put_row, .context = &view}, report);
    printf("%sRuns: %zu. Steps: %zu. Failed: %zu.\n", view.run ? "\n" : "", view.run,
           field_count(report, "count"), view.failures);
    return report;
}
