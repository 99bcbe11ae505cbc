/* `ainl workflow`: workflows that a service keeps, and runs by name or on their schedules. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/manage/job.h"
#include "cli/manage/remote.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "cli/workflow/workflow.h"

#define WORKFLOWS "/workflows/"

static void show_stored(const Invocation *invocation, Value reply)
{
    static const Column columns[] = {{"SCHEDULE", "cron"}, {"NEXT RUN", "next_at"}};
    printf("%s %s\n", field_is_true(reply, "created") ? "created" : "replaced", invocation->operands[0]);
    if (list_len(field(reply, "schedules")))
        table_print(columns, COUNT_OF(columns), field(reply, "schedules"));
}

/* The service stores only what compiles, so the files that it includes are gathered as for a run. */
static ExitStatus put(const Invocation *invocation)
{
    CLEANUP(service_close) Service service;
    Value body = value_null();
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){0}, &err) ||
        !workflow_load(invocation, invocation->operands[1], &body, &err))
        return remote_fail(invocation, &err);
    AUTO_FREE char *path = remote_path(WORKFLOWS, str_from(invocation->operands[0]), "");
    return remote_finish(invocation, workflow_send(&service, (Request){.method = "PUT", .path = path}, body),
                         show_stored);
}

static void show_source(const Invocation *invocation, Value stored)
{
    (void)invocation;
    if (field(stored, "ir").type == VALUE_MAP)
        print_json(stdout, field(stored, "ir"), PRINT_INDENTED);
    else
        terminal_write_file(field_text(stored, "code"));
}

static ExitStatus get(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "GET", WORKFLOWS, "", value_null()),
                         show_source);
}

static void show_list(const Invocation *invocation, Value reply)
{
    static const Column columns[] = {{"NAME", "name"},
                                     {"UPDATED", "updated_at"},
                                     {"TOKEN", "has_token"},
                                     {"SCHEDULE", "cron"},
                                     {"NEXT RUN", "next_at"}};
    Value workflows = field(reply, "workflows");
    for (size_t i = 0; i < list_len(workflows); i++) {
        Value workflow = list_at(workflows, i);
        Value schedules = field(workflow, "schedules");
        for (size_t j = 0; j < list_len(schedules); j++) {
            field_append(invocation->heap, workflow, "cron", field_text(list_at(schedules, j), "cron"));
            field_append(invocation->heap, workflow, "next_at", field_text(list_at(schedules, j), "next_at"));
        }
    }
    table_print(columns, COUNT_OF(columns), workflows);
}

static ExitStatus list(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "GET", "/workflows", "", value_null()),
                         show_list);
}

static ExitStatus delete_workflow(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "DELETE", WORKFLOWS, "", value_null()), NULL);
}

/* Null without --frame-json, so that a frame stored with the workflow holds. */
static bool read_frame(const Invocation *invocation, Value *frame, Error *err)
{
    Value holder = value_map(invocation->heap, 1);
    bool ok = flag_put_object(invocation, FLAG_FRAME_JSON, holder, "frame", err);
    *frame = field(holder, "frame");
    return ok;
}

static void show_result(const Invocation *invocation, Value reply)
{
    (void)invocation;
    print_json(stdout, field(reply, "out"), PRINT_INDENTED);
}

static ExitStatus run(const Invocation *invocation)
{
    Value frame;
    Error err;
    if (!read_frame(invocation, &frame, &err))
        return remote_fail(invocation, &err);
    Value reply = remote_call(invocation, "POST", WORKFLOWS, "/run", frame);
    report_omissions(reply);
    return remote_finish(invocation, reply, show_result);
}

static ExitStatus enqueue(const Invocation *invocation)
{
    CLEANUP(service_close) Service service;
    Value frame;
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){0}, &err) || !read_frame(invocation, &frame, &err))
        return remote_fail(invocation, &err);
    AUTO_FREE char *route = remote_path(WORKFLOWS, str_from(invocation->operands[0]), "/enqueue");
    return job_enqueue(invocation, &service, route, frame);
}

static void show_token(const Invocation *invocation, Value reply)
{
    terminal_write_lines(stdout, field_text(reply, "token"));
    fflush(stdout);
    terminal_say("this token can only run %s; it replaces any earlier one, and cannot be shown again",
                 invocation->operands[0]);
}

static ExitStatus issue_token(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "POST", WORKFLOWS, "/token", value_null()),
                         show_token);
}

static ExitStatus revoke_token(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "DELETE", WORKFLOWS, "/token", value_null()),
                         NULL);
}

/* clang-format off */
const Command workflow_commands[] = {
    {"put", "NAME FILE", "Store a workflow, with the files that it includes.", put,
        FLAGS_SERVER | FLAGS_START | FLAGS_COMPILER | FLAGS_GRANT | FLAGS_ADAPTERS, .own_flags = {FLAG_JSON}},
    {"get", "NAME", "Print a stored workflow.", get, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"list", "", "List the stored workflows and their schedules.", list, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"delete", "NAME", "Delete a stored workflow, its schedules and its token.", delete_workflow, FLAGS_SERVER,
        .own_flags = {FLAG_JSON}},
    {"run", "NAME", "Run a stored workflow, and print its result.", run, FLAGS_SERVER,
        .own_flags = {FLAG_JSON, FLAG_FRAME_JSON}},
    {"enqueue", "NAME", "Queue a stored workflow, and print the job's id.", enqueue, FLAGS_SERVER | FLAGS_ENQUEUE,
        .own_flags = {FLAG_JSON, FLAG_FRAME_JSON}},
    {"issue-token", "NAME", "Print a new token that can run this workflow and nothing else.", issue_token,
        FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"revoke-token", "NAME", "Revoke the workflow's token.", revoke_token, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {0},
};
/* clang-format on */
