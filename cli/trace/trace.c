/* `ainl trace`. It reads JSON, never AINL, and so needs no worker. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/file.h"
#include "cli/output/print.h"
#include "cli/service/service.h"
#include "cli/trace/export.h"
#include "cli/trace/trajectory.h"
#include "cli/trace/view.h"

static Value export_to(Heap *heap, NamedFile source, const char *path)
{
    AUTO_CLOSE int fd = file_open(path);
    return trace_export(heap, source, (NamedFile){fd, path});
}

ExitStatus command_trace(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    const char *name = input_name(invocation->operands[0]);
    const char *dest = flag_value(invocation, FLAG_PTC_EXPORT);
    Error err;
    AUTO_CLOSE int fd = input_open(invocation->operands[0], &err);
    Value report = fd < 0 ? service_failure(heap, &err)
                   : dest ? export_to(heap, (NamedFile){fd, name}, dest)
                          : trace_view(heap, fd, name);
    if (dest && strcmp(dest, "-") != 0)
        print_json(stdout, report, PRINT_INDENTED);
    trajectory_explain(name, report);
    return status_of(field_is_true(report, "ok"));
}
