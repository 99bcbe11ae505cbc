/*
 * Claiming jobs, running them and recording their ends. Runs in the gateway. The store decides what becomes
 * of a job (broker/store/jobs.c); our part is never to drop a claim without telling it, however long that
 * takes.
 */
#include "gateway/jobs.h"

#include "gateway/admission.h"
#include "gateway/job_routes.h"
#include "lib/json.h"

enum { RETRY_MS = 200, CLAIM_AT_ONCE_MAX = 64 };

/* With an empty id, it stands for whatever a claim took whose answer was lost. */
typedef struct Job {
    LIST_ENTRY(Job) link;
    Account *account;
    Uuid id, claim;
    Run *run; /* NULL once it is gone. */
    bool succeeded, abandoned;
    Buf result;
} Job;

static void claim(Account *account);
static void record(Job *job);

static Job *job_new(Account *account, Uuid claim_id)
{
    Job *job = must(malloc(sizeof *job));
    *job = (Job){.account = account, .claim = claim_id};
    LIST_INSERT_HEAD(&account->jobs, job, link);
    account->jobs_held++;
    return job;
}

static void job_free(Job *job)
{
    job->account->jobs_held--;
    LIST_REMOVE(job, link);
    budget_account(&job->account->buffers, job->result.capacity, 0);
    buf_free(&job->result);
    free(job);
}

static void on_retry(int fd, short events, void *job)
{
    (void)fd, (void)events;
    record(job);
}

static void on_recorded(void *context, CallStatus status, Str text)
{
    (void)text;
    Job *job = context;
    Account *account = job->account;
    if (status != CALL_OK) {
        struct timeval delay = timeval_of_ms(RETRY_MS);
        event_base_once(account->gateway->loop, -1, EV_TIMEOUT, on_retry, job, &delay);
        return;
    }
    account->may_have_jobs |= job->abandoned;
    job_waiters_wake(account->gateway, str_from(job->id.text));
    job_free(job);
    claim(account);
}

static void record(Job *job)
{
    const Tenant *tenant = job->account->tenant;
    Field fields[] = {FIELD_TEXT(str_from(job->id.text)), FIELD_TEXT(str_from(job->claim.text)),
                      FIELD_NUMBER(job->succeeded), FIELD_TEXT(buf_str(&job->result)),
                      FIELD_NUMBER(tenant->quotas[QUOTA_STORAGE_BYTES])};
    if (!store_ask(&job->account->gateway->store, tenant->data_key,
                   job->abandoned ? STORE_JOB_ABANDON : STORE_JOB_FINISH, fields,
                   job->abandoned ? 2 : COUNT_OF(fields), on_recorded, job))
        on_recorded(job, CALL_UNAVAILABLE, STR(""));
}

/* Over HTTP a policy refusal is wrapped in `detail`. A job's result has `ok` at the top, like any other. */
static Str unwrapped(const RunReply *reply)
{
    Str inner = str_slice(reply->json, strlen("{\"detail\":"), reply->json.len - 1);
    Error err;
    return reply->outcome == OUTCOME_REFUSED && str_starts(reply->json, "{\"detail\":{") &&
                   json_check(inner, &err)
               ? inner
               : reply->json;
}

static void on_run_done(void *context, const RunReply *reply)
{
    Job *job = context;
    job->succeeded = !reply->refusal.status && reply->outcome == OUTCOME_OK;
    if (!reply->refusal.status)
        buf_add(&job->result, unwrapped(reply));
    job->abandoned = reply->refusal.status || job->result.failed;
    budget_account(&job->account->buffers, 0, job->result.capacity);
}

/* A failure that was our own doing is not the job's result. */
static void on_run_gone(void *context, bool disturbed)
{
    Job *job = context;
    job->run = NULL;
    job->abandoned |= disturbed && !job->succeeded;
    record(job);
}

static void start(Job *job, Str id, Str overlay, Str request)
{
    Buf bytes = {0};
    buf_add(&bytes, request);
    buf_add(&bytes, overlay);
    if (bytes.failed || !str_to_c(id, job->id.text, sizeof job->id.text))
        fatal("cannot take on a job");
    bytes.budget = &job->account->buffers;
    budget_account(bytes.budget, 0, bytes.capacity);
    Run *run = job->run = run_new(job->account, REQUEST_RUN, &bytes, on_run_done, job);
    run->trace_id = job->id;
    run->job_claim = job->claim;
    run->overlay_bytes = overlay.len;
    run->on_gone = on_run_gone;
    admission_submit(run);
}

static void on_claimed(void *context, CallStatus status, Str jobs)
{
    Job *placeholder = context;
    Account *account = placeholder->account;
    account->is_claiming = false;
    if (status != CALL_OK) {
        placeholder->abandoned = true;
        record(placeholder);
        return;
    }
    account->may_have_jobs |= jobs.len > 0;
    for (Field job[3]; fields_take(&jobs, "ttt", job);)
        start(job_new(account, placeholder->claim), job[0].text, job[1].text, job[2].text);
    job_free(placeholder);
    claim(account);
}

static void claim(Account *account)
{
    Gateway *gateway = account->gateway;
    int64_t room =
        min_i64(account->tenant->quotas[QUOTA_CONCURRENT_RUNS] - account->jobs_held, CLAIM_AT_ONCE_MAX);
    bool can_run = gateway->jobs_recovered && gateway->broker && gateway->pool.current;
    if (!account->may_have_jobs || account->is_claiming || room <= 0 || !can_run ||
        account->buffers.used_bytes > account->buffers.limit_bytes / 2)
        return;
    Job *placeholder = job_new(account, uuid_new());
    account->is_claiming = store_ask(
        &gateway->store, account->tenant->data_key, STORE_JOB_CLAIM,
        FIELDS(FIELD_TEXT(str_from(placeholder->claim.text)), FIELD_NUMBER(room)), on_claimed, placeholder);
    account->may_have_jobs = !account->is_claiming;
    if (!account->is_claiming)
        job_free(placeholder);
}

void jobs_notice(Account *account)
{
    account->may_have_jobs = true;
    claim(account);
}

static void on_recovered(void *context, CallStatus status, Str text)
{
    (void)text;
    Gateway *gateway = context;
    gateway->is_recovering = false;
    gateway->jobs_recovered = status == CALL_OK;
    if (gateway->jobs_recovered)
        jobs_resume(gateway);
}

void jobs_resume(Gateway *gateway)
{
    if (!gateway->jobs_recovered && !gateway->is_recovering)
        gateway->is_recovering =
            store_ask(&gateway->store, "", STORE_JOB_RECOVER, NULL, 0, on_recovered, gateway);
    for (Account *account = gateway->accounts; account->tenant; account++)
        claim(account);
}

void jobs_stop(Account *account, Str id)
{
    Job *job = LIST_FIRST(&account->jobs);
    while (job && !(job->run && str_is(id, job->id.text)))
        job = LIST_NEXT(job, link);
    if (job)
        run_stop(job->run);
}
