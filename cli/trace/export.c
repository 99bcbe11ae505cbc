/* `--ptc-export`. Each event is written as its row is read, and from the masked row alone. */
#include "cli/trace/export.h"

#include "cli/fields.h"
#include "cli/output/file.h"
#include "cli/output/print.h"
#include "cli/service/service.h"
#include "cli/trace/trajectory.h"

/* A runner that AINL 1.8.1 did not normalise has these inside its `result`. */
static Value part_of(Value output, const char *key)
{
    return map_len(field(output, key)) ? field(output, key) : field(field(output, "result"), key);
}

static Value metrics_of(Heap *heap, Value given)
{
    static const struct {
        const char *name, *other_name;
    } metrics[] = {{"heap_bytes", "heap"},
                   {"reductions", "reductions"},
                   {"exec_time_ms", "execution_time_ms"},
                   {"process_id", "pid"}};
    Value renamed = value_map(heap, 0);
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const Value *found = map_find(given, str_from(metrics[i].name));
        found = found ? found : map_find(given, str_from(metrics[i].other_name));
        if (found)
            map_set_c(heap, renamed, metrics[i].name, *found);
    }
    return renamed;
}

static void add_unless_empty(Heap *heap, Value event, const char *key, Value map)
{
    if (map_len(map))
        map_set_c(heap, event, key, map);
}

static void write_event(void *out, const Row *row, const Intake *intake, const Follower *follower)
{
    (void)intake;
    Heap *heap = follower->frame.heap;
    Value output = field(row->fields, "output");
    Value event = value_map(heap, 8);
    map_set_c(heap, event, "ts", field(row->fields, "timestamp"));
    map_set_c(heap, event, "step_id", field(row->fields, "step_id"));
    map_set_c(heap, event, "label", field(row->fields, "label"));
    map_set_c(heap, event, "op", field(row->fields, "operation"));
    field_set_text(heap, event, "status", row->failed ? "fail" : "success");
    map_set_c(heap, event, "input", row->inputs);
    map_set_c(heap, event, "output", output);
    map_set_c(heap, event, "error", row->failed ? field(output, "error") : value_null());
    add_unless_empty(heap, event, "beam_metrics", metrics_of(heap, part_of(output, "beam_metrics")));
    add_unless_empty(heap, event, "beam_telemetry", part_of(output, "beam_telemetry"));
    print_json(out, event, PRINT_ONE_LINE);
}

Value trace_export(Heap *heap, NamedFile source, NamedFile dest)
{
    Error err;
    FILE *out = file_begin(dest.fd, dest.name, source.fd, &err);
    if (!out)
        return service_failure(heap, &err);
    Value report = value_map(heap, 4);
    map_set_c(heap, report, "ok", value_null());
    field_set_text(heap, report, "source", source.name);
    field_set_text(heap, report, "dest", dest.name);
    trajectory_read(heap, (TrajectoryReader){source.fd, source.name, .visit = write_event, .context = out},
                    report);
    return file_end(out, dest.name, &err) ? report : service_failure(heap, &err);
}
