/* `ainl job`. Only reads are ever repeated: a job that may have been made is never submitted again. */
#include "cli/manage/job.h"

#include "cli/commands.h"
#include "cli/fields.h"
#include "cli/manage/remote.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "cli/workflow/workflow.h"
#include "lib/files.h"

#include <math.h>

enum {
    POLL_MS = 25000,   /* Under the idle limit of common proxies. */
    POLL_MIN_MS = 200, /* For a service that is down, or answers at once. */
    LATE_MAX_S = 10,   /* An answer that is later than this is taken for an outage. */
    OUTAGE_MAX_MS = 30000,
    LIST_DEFAULT = 100,
    PAGE_MAX = 1000,
};

static const Column columns[] = {{"JOB", "job_id"},           {"STATUS", "state"},
                                 {"ATTEMPTS", "attempts"},    {"CREATED", "created_at"},
                                 {"FINISHED", "finished_at"}, {"WORKFLOW", "workflow"}};

static bool is_done(Value job)
{
    return str_is(field_text(job, "status"), "done");
}

/* A person wants to know how it ended, not only that it has. */
static void name_state(Heap *heap, Value job)
{
    if (job.type == VALUE_MAP)
        map_set_c(heap, job, "state", field(job, is_done(job) ? "outcome" : "status"));
}

static void show_summary(const Invocation *invocation, Value job)
{
    name_state(invocation->heap, job);
    table_print_one(columns, COUNT_OF(columns), job);
}

static void show_job(const Invocation *invocation, Value job)
{
    Value result = field(job, "result");
    show_summary(invocation, job);
    if (!is_done(job))
        return;
    putchar('\n');
    fflush(stdout);
    report_omissions(result);
    if (field_is_true(result, "ok"))
        print_json(stdout, field(result, "out"), PRINT_INDENTED);
    else
        report_failure(map_find(result, STR("detail")) ? field(result, "detail") : result, stderr);
}

static ExitStatus finish_with_job(const Invocation *invocation, Value job)
{
    ExitStatus status = remote_finish(invocation, job, show_job);
    if (status != STATUS_OK)
        return status;
    return is_done(job) ? status_of(field_is_true(field(job, "result"), "ok")) : STATUS_UNFINISHED;
}

static Value look_at(const Service *service, Str id, int64_t wait_ms)
{
    AUTO_FREE char *query = text_format("?wait=%.3f", (double)wait_ms / 1000);
    AUTO_FREE char *path = remote_path("/jobs/", id, query);
    Request request = {.method = "GET", .path = path, .silence_max_s = wait_ms / 1000 + LATE_MAX_S};
    return service_call(service, request, value_null());
}

static int64_t end_of_wait_ms(const Invocation *invocation)
{
    const char *timeout_s = flag_value(invocation, FLAG_TIMEOUT_S);
    return timeout_s ? now_ms() + (int64_t)fmin(strtod(timeout_s, NULL) * 1000, 1e15) : INT64_MAX;
}

/* The service has just answered. Jobs outlive its restart, so a wait does too. */
static Value await(const Invocation *invocation, const Service *service, Str id)
{
    int64_t until_ms = end_of_wait_ms(invocation);
    for (int64_t give_up_ms = INT64_MAX;;) {
        int64_t began_ms = now_ms();
        Value job = look_at(service, id, max_i64(min_i64(until_ms - began_ms, POLL_MS), 0));
        ExitStatus status = remote_status(job);
        give_up_ms = status == STATUS_UNAVAILABLE ? min_i64(give_up_ms, now_ms() + OUTAGE_MAX_MS) : INT64_MAX;
        if (is_done(job) || (status != STATUS_OK && status != STATUS_UNAVAILABLE) ||
            now_ms() >= min_i64(until_ms, give_up_ms))
            return job;
        usleep((useconds_t)max_i64(min_i64(began_ms + POLL_MIN_MS, until_ms) - now_ms(), 0) * 1000);
    }
}

static void show_id(const Invocation *invocation, Value reply)
{
    (void)invocation;
    terminal_write(stdout, field_text(reply, "job_id"));
    putchar('\n');
}

ExitStatus job_enqueue(const Invocation *invocation, const Service *service, const char *route, Value body)
{
    const char *key = flag_value(invocation, FLAG_IDEMPOTENCY_KEY);
    AUTO_FREE char *header = key ? text_format("Idempotency-Key: %s", key) : NULL;
    AUTO_FREE char *path =
        text_format("%s%s", route, flag_is_on(invocation, FLAG_RERUN) ? "?rerun=true" : "");
    Value reply = service_call(
        service, (Request){.method = "POST", .path = path, .headers = (const char *[]){header, NULL}}, body);
    bool waits = flag_is_on(invocation, FLAG_WAIT) || flag_value(invocation, FLAG_TIMEOUT_S);
    if (!waits || remote_status(reply) != STATUS_OK)
        return remote_finish(invocation, reply, show_id);
    Str id = field_text(reply, "job_id");
    terminal_say("waiting for job %.*s", STR_ARG(id)); /* So that an interrupted wait does not lose it. */
    Value job = await(invocation, service, id);
    field_copy(invocation->heap, job, reply, "job_id");
    return finish_with_job(invocation, job);
}

/* The service takes any job unread, so the files that it includes are found by validating it first. */
static ExitStatus submit(const Invocation *invocation)
{
    CLEANUP(service_close) Service service;
    Value body = value_null();
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){0}, &err) ||
        !workflow_load(invocation, invocation->operands[0], &body, &err))
        return remote_fail(invocation, &err);
    Value verdict = workflow_send(&service, (Request){.method = "POST", .path = "/validate"}, body);
    if (remote_status(verdict) != STATUS_OK)
        return remote_finish(invocation, verdict, NULL);
    return job_enqueue(invocation, &service, "/enqueue", body);
}

static ExitStatus get(const Invocation *invocation)
{
    return finish_with_job(invocation, remote_call(invocation, "GET", "/jobs/", "", value_null()));
}

static ExitStatus wait_for(const Invocation *invocation)
{
    CLEANUP(service_close) Service service;
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){0}, &err))
        return remote_fail(invocation, &err);
    Str id = str_from(invocation->operands[0]);
    Value job = look_at(&service, id, 0);
    bool is_pending = remote_status(job) == STATUS_OK && !is_done(job);
    return finish_with_job(invocation, is_pending ? await(invocation, &service, id) : job);
}

static Value read_page(const Invocation *invocation, const Service *service, Str from, int64_t count)
{
    AUTO_FREE char *query =
        text_format("/jobs?limit=%lld&status=%s&from=", (long long)min_i64(count, PAGE_MAX),
                    str_from(flag_value(invocation, FLAG_STATUS)).ptr);
    AUTO_FREE char *path = remote_path(query, from, "");
    return service_call(service, (Request){.method = "GET", .path = path}, value_null());
}

/* The last page, with the jobs of them all. A page can be short without being the last. */
static Value read_pages(const Invocation *invocation, const Service *service)
{
    int64_t wanted =
        flag_is_on(invocation, FLAG_ALL) ? INT64_MAX : flag_count(invocation, FLAG_LIMIT, LIST_DEFAULT);
    Value jobs = value_list(service->heap, 0);
    for (Str from = str_from(flag_value(invocation, FLAG_FROM));;) {
        Value page = read_page(invocation, service, from, wanted - (int64_t)list_len(jobs));
        if (remote_status(page) != STATUS_OK)
            return page;
        for (size_t i = 0; i < list_len(field(page, "jobs")); i++)
            jobs = list_append(service->heap, jobs, list_at(field(page, "jobs"), i));
        map_set_c(service->heap, page, "jobs", jobs);
        Str next = field_text(page, "next");
        if (next.len == 0 || str_equal(next, from) || (int64_t)list_len(jobs) >= wanted)
            return page;
        from = next;
    }
}

static void show_list(const Invocation *invocation, Value page)
{
    Value jobs = field(page, "jobs");
    for (size_t i = 0; i < list_len(jobs); i++)
        name_state(invocation->heap, list_at(jobs, i));
    table_print(columns, COUNT_OF(columns), jobs);
    fflush(stdout);
    if (field_text(page, "next").len)
        terminal_say("for older jobs, add --from %.*s", STR_ARG(field_text(page, "next")));
}

static ExitStatus list(const Invocation *invocation)
{
    CLEANUP(service_close) Service service;
    Error err;
    if (!service_open(&service, invocation, (LocalNeeds){0}, &err))
        return remote_fail(invocation, &err);
    return remote_finish(invocation, read_pages(invocation, &service), show_list);
}

/* A job that had already ended some other way was not cancelled, and a script should know. */
static ExitStatus cancel(const Invocation *invocation)
{
    Value job = remote_call(invocation, "POST", "/jobs/", "/cancel", value_null());
    ExitStatus status = remote_finish(invocation, job, show_summary);
    if (status != STATUS_OK || str_is(field_text(job, "outcome"), "cancelled"))
        return status;
    terminal_say(is_done(job) ? "the job had already ended"
                              : "the job has been told to stop, but has not yet");
    return is_done(job) ? STATUS_FAILED : STATUS_UNFINISHED;
}

static ExitStatus delete_job(const Invocation *invocation)
{
    return remote_finish(invocation, remote_call(invocation, "DELETE", "/jobs/", "", value_null()), NULL);
}

/* clang-format off */
const Command job_commands[] = {
    {"submit", "FILE", "Queue a workflow, and print the job's id.", submit,
        FLAGS_SERVER | FLAGS_ENQUEUE | FLAGS_START | FLAGS_COMPILER | FLAGS_GRANT | FLAGS_ADAPTERS,
        .own_flags = {FLAG_JSON}},
    {"get", "ID", "Print a job, and its result if it has ended.", get, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"wait", "ID", "Wait for a job to end, and print it.", wait_for, FLAGS_SERVER,
        .own_flags = {FLAG_JSON, FLAG_TIMEOUT_S}},
    {"list", "", "List jobs, newest first.", list, FLAGS_SERVER,
        .own_flags = {FLAG_JSON, FLAG_STATUS, FLAG_LIMIT, FLAG_FROM, FLAG_ALL}},
    {"cancel", "ID", "Stop a job, and wait until it has stopped.", cancel, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {"delete", "ID", "Delete a job that has ended.", delete_job, FLAGS_SERVER, .own_flags = {FLAG_JSON}},
    {0},
};
/* clang-format on */
