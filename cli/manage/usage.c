/* `ainl usage`. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/manage/remote.h"
#include "cli/output/table.h"

#include <stdio.h>

static void show_usage(const Invocation *invocation, Value usage)
{
    (void)invocation;
    static const Column used[] = {
        {"tenant", "tenant"},
        {"runs", "runs"},
        {"CPU time (ms)", "cpu_ms"},
        {"adapter calls", "calls"},
        {"bytes in calls", "call_bytes"},
        {"bytes stored", "storage_bytes"},
        {"unfinished jobs", "unfinished_jobs"},
        {"running now", "running"},
        {"waiting now", "waiting"},
    };
    static const Column quotas[] = {
        {"concurrent runs", "concurrent_runs"}, {"runs per second", "runs_per_second"},
        {"unfinished jobs", "queued_jobs"},     {"bytes stored", "storage_bytes"},
        {"jobs kept (s)", "job_retention_s"},
    };
    table_print_one(used, COUNT_OF(used), usage);
    puts("\nQuotas:");
    table_print_one(quotas, COUNT_OF(quotas), field(usage, "quota"));
}

ExitStatus command_usage(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "GET", "/usage", "", value_null()), show_usage);
}
