/* The one way in for trajectories. Rows have a heap of their own, which is swept as they go by. */
#include "cli/trace/trajectory.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/lines.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"
#include "cli/trace/mask.h"

enum { DAMAGE_LISTED_MAX = 100 };

typedef struct {
    TrajectoryReader reader;
    Heap *heap; /* The caller's. */
    Follower follower;
    Lines lines;
    Value damaged;
    size_t row_count, damaged_count;
} Pass;

static void note_damage(Pass *pass, Str line, const Error *err)
{
    follow_damage(&pass->follower, line);
    if (pass->damaged_count++ >= DAMAGE_LISTED_MAX)
        return;
    Value damage = value_map(pass->heap, 2);
    field_set_count(pass->heap, damage, "line", pass->lines.number);
    field_set_text(pass->heap, damage, "error", err->message);
    pass->damaged = list_append(pass->heap, pass->damaged, damage);
}

static void visit(Pass *pass, Row *row)
{
    Intake intake = follow_input(&pass->follower, row);
    Variable output = mask_row(pass->follower.frame.heap, row, &intake);
    pass->reader.visit(pass->reader.context, row, &intake, &pass->follower);
    follow_output(&pass->follower, row, &intake, output);
    pass->row_count++;
}

static void take_line(Pass *pass, LineStatus status, Str line)
{
    Heap *rows = pass->follower.frame.heap;
    Row row;
    Error err;
    if (status == LINE_TOO_LONG)
        error_set(&err, ERR_INPUT_TOO_LARGE, "longer than the limit of %zu MiB", LINE_MAX_BYTES / MIB);
    else if (str_trim(str_without_bom(line)).len == 0)
        return;
    if (status == LINE_TAKEN && row_parse(rows, line, &row, &err))
        visit(pass, &row);
    else
        note_damage(pass, status == LINE_TAKEN ? line : STR("\"_"), &err);
    if (heap_wants_sweep(rows)) {
        follower_mark(&pass->follower);
        heap_sweep(rows);
    }
}

static bool take_lines(Pass *pass, Error *err)
{
    Str line;
    for (LineStatus status; (status = lines_take(&pass->lines, &line)) != LINE_END;) {
        if (status != LINE_NOT_YET)
            take_line(pass, status, line);
        else if (!lines_read(&pass->lines))
            return input_fail(pass->reader.name, err);
    }
    Value first = list_at(pass->damaged, 0);
    return pass->damaged_count == 0 ||
           error_set(err, ERR_DAMAGED, "%s:%zu: %.*s", pass->reader.name, field_count(first, "line"),
                     STR_ARG(field_text(first, "error")));
}

void trajectory_read(Heap *heap, TrajectoryReader reader, Value report)
{
    CLEANUP(heap_free) Heap rows = {.budget = heap->budget};
    Pass pass = {reader,
                 heap,
                 follower_new(&rows, reader.keeps_values),
                 {.fd = reader.fd, .pending.budget = heap->budget},
                 .damaged = value_list(heap, 0)};
    Error err;
    bool ok = take_lines(&pass, &err);
    lines_free(&pass.lines);
    follower_free(&pass.follower);
    map_set_c(heap, report, "ok", value_bool(ok));
    field_set_count(heap, report, "count", pass.row_count);
    field_set_text(heap, report, "error", ok ? NULL : err.message);
    field_set_text(heap, report, "error_kind", ok ? NULL : err.code);
    if (pass.damaged_count) {
        field_set_count(heap, report, "damaged_count", pass.damaged_count);
        map_set_c(heap, report, "damaged", pass.damaged);
    }
}

void trajectory_explain(const char *name, Value report)
{
    Value damaged = field(report, "damaged");
    fflush(stdout);
    for (size_t i = 0; i < list_len(damaged); i++)
        report_problem(stderr, (Problem){.severity = STR("error"),
                                         .message = field_text(list_at(damaged, i), "error"),
                                         .file = str_from(name),
                                         .excerpt.line = field_count(list_at(damaged, i), "line")});
    if (field_count(report, "damaged_count") > list_len(damaged))
        terminal_say("%zu more lines are damaged", field_count(report, "damaged_count") - list_len(damaged));
    if (!field_is_true(report, "ok") && !str_is(field_text(report, "error_kind"), ERR_DAMAGED))
        report_failure(report, stderr);
}
