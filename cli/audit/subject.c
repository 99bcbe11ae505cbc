/* Choosing between the two kinds of audit. Source goes to a worker; a trajectory is read here. */
#include "cli/audit/subject.h"

#include "cli/audit/audit.h"
#include "cli/input.h"
#include "cli/output/report.h"
#include "cli/trace/trajectory.h"
#include "cli/workflow/workflow.h"

Subject subject_of(const Invocation *invocation)
{
    const char *file = invocation->operands[0];
    if ((file != NULL) + invocation->given[FLAG_SOURCE].count + invocation->given[FLAG_TRAJECTORY].count != 1)
        options_refuse(&invocation->usage, "name one FILE, --source or --trajectory");
    if (file)
        return (Subject){file, str_ends(str_from(file), ".jsonl")};
    const char *trajectory = flag_value(invocation, FLAG_TRAJECTORY);
    return (Subject){trajectory ? trajectory : flag_value(invocation, FLAG_SOURCE), trajectory != NULL};
}

static Value audit_file(const Invocation *invocation, const char *path)
{
    Value request = value_null();
    Error err;
    if (!workflow_load(invocation, path, &request, &err))
        return service_failure(invocation->heap, &err);
    CLEANUP(service_close) Service service;
    return service_open(&service, invocation, (LocalNeeds){0}, &err)
               ? audit_source(&service, request)
               : service_failure(invocation->heap, &err);
}

Value subject_audit(const Invocation *invocation, Subject subject)
{
    if (!subject.is_trajectory)
        return audit_file(invocation, subject.path);
    Error err;
    AUTO_CLOSE int fd = input_open(subject.path, &err);
    return fd < 0 ? service_failure(invocation->heap, &err)
                  : audit_trajectory(invocation->heap, fd, input_name(subject.path));
}

void subject_explain(Subject subject, Value report)
{
    if (subject.is_trajectory)
        trajectory_explain(input_name(subject.path), report);
    else
        report_failure(report, stderr);
}
