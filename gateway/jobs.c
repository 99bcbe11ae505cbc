/*
 * Claiming jobs, running them and recording their ends. Runs in the gateway. The store decides what becomes
 * of a job (broker/store/jobs.c). Each second we compare what it says we hold with what we do hold, and that
 * one comparison repairs a lost answer, a lost piece of news, a crash here and a crash on another host.
 */
#include "gateway/jobs.h"

#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/job_waits.h"
#include "lib/json.h"

enum { CLAIM_AT_ONCE_MAX = 64, JOB_BUCKETS = 1024 };

typedef struct Job {
    LIST_ENTRY(Job) link;
    Account *account;
    Uuid id, claim;
    Run *run; /* NULL once it is gone. */
    bool succeeded, abandoned;
    bool is_recording; /* The store has been told of its end, and has not answered. */
    bool is_wanted;    /* While we compare: the store says that it is ours, and not cancelled. */
    Buf result;
} Job;

typedef struct Jobs {
    Uuid holder; /* Our name in the store's leases. */
    bool is_renewing, has_lease;
    LIST_HEAD(, Job) held[JOB_BUCKETS];
} Jobs;

typedef struct {
    Account *account;
    Uuid id;
} Claim;

static void claim_more(Account *account);

static Job *first_like(const Gateway *gateway, Str id)
{
    return LIST_FIRST(&gateway->jobs->held[str_hash(id) % JOB_BUCKETS]);
}

static void on_recorded(void *context, CallStatus status, Str text)
{
    (void)text;
    Job *job = context;
    Account *account = job->account;
    job->is_recording = false;
    if (status != CALL_OK)
        return;
    account->jobs_held--;
    LIST_REMOVE(job, link);
    budget_account(&account->buffers, job->result.capacity, 0);
    buf_free(&job->result);
    free(job);
    claim_more(account);
}

static void record(Job *job)
{
    const Tenant *tenant = job->account->tenant;
    Field fields[] = {FIELD_TEXT(str_from(job->id.text)), FIELD_TEXT(str_from(job->claim.text)),
                      FIELD_NUMBER(job->succeeded), FIELD_TEXT(buf_str(&job->result)),
                      FIELD_NUMBER(tenant->quotas[QUOTA_STORAGE_BYTES])};
    job->is_recording = store_ask(&job->account->gateway->store, tenant->data_key,
                                  job->abandoned ? STORE_JOB_ABANDON : STORE_JOB_FINISH, fields,
                                  job->abandoned ? 2 : COUNT_OF(fields), on_recorded, job);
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

static void start(const Claim *claim, Str id, Str overlay, Str request)
{
    Account *account = claim->account;
    Job *job = must(malloc(sizeof *job));
    *job = (Job){.account = account, .claim = claim->id};
    Buf bytes = {0};
    buf_add(&bytes, request);
    buf_add(&bytes, overlay);
    if (bytes.failed || !str_to_c(id, job->id.text, sizeof job->id.text))
        fatal("cannot take on a job");
    LIST_INSERT_HEAD(&account->gateway->jobs->held[str_hash(id) % JOB_BUCKETS], job, link);
    account->jobs_held++;
    bytes.budget = &account->buffers;
    budget_account(bytes.budget, 0, bytes.capacity);
    Run *run = job->run = run_new(account, REQUEST_RUN, &bytes, on_run_done, job);
    run->trace_id = job->id;
    run->job_claim = job->claim;
    run->overlay_bytes = overlay.len;
    run->on_gone = on_run_gone;
    admission_submit(run);
}

static void on_claimed(void *context, CallStatus status, Str jobs)
{
    AUTO_FREE Claim *claim = context;
    claim->account->is_claiming = false;
    if (status != CALL_OK)
        return;
    claim->account->may_have_jobs |= jobs.len > 0;
    for (Field job[3]; fields_take(&jobs, "ttt", job);)
        start(claim, job[0].text, job[1].text, job[2].text);
    claim_more(claim->account);
}

bool jobs_run_here(const Account *account)
{
    return account_takes_jobs(account) && account->gateway->jobs->has_lease;
}

static bool can_run_more(const Account *account)
{
    const Gateway *gateway = account->gateway;
    return jobs_run_here(account) && gateway->broker && gateway->pool.current &&
           account->buffers.used_bytes <= account->buffers.limit_bytes / 2;
}

static void claim_more(Account *account)
{
    Gateway *gateway = account->gateway;
    int64_t room = account->tenant->quotas[QUOTA_CONCURRENT_RUNS] - account->jobs_held;
    if (!account->may_have_jobs || account->is_claiming || room <= 0 || !can_run_more(account))
        return;
    Claim *claim = must(malloc(sizeof *claim));
    *claim = (Claim){account, uuid_new()};
    account->is_claiming = store_ask(&gateway->store, account->tenant->data_key, STORE_JOB_CLAIM,
                                     FIELDS(FIELD_TEXT(str_from(gateway->jobs->holder.text)),
                                            FIELD_TEXT(str_from(claim->id.text)),
                                            FIELD_NUMBER(min_i64(room, CLAIM_AT_ONCE_MAX))),
                                     on_claimed, claim);
    account->may_have_jobs = !account->is_claiming;
    if (!account->is_claiming)
        free(claim);
}

void jobs_notice(Account *account)
{
    account->may_have_jobs = true;
    claim_more(account);
}

/* Answers come in order, so a job that we do not know by now is one whose run is lost, or never began. */
static void compare(Gateway *gateway, const Field *held)
{
    Job *job = first_like(gateway, held[HELD_ID].text);
    while (job &&
           !(str_is(held[HELD_ID].text, job->id.text) && str_is(held[HELD_CLAIM].text, job->claim.text)))
        job = LIST_NEXT(job, link);
    if (job)
        job->is_wanted = !held[HELD_CANCELLING].number;
    else
        store_ask_for(&gateway->store, held[HELD_TENANT].text, STORE_JOB_ABANDON, &held[HELD_ID], 2, NULL,
                      NULL);
}

/* A job that has not started, and now cannot, goes back to the store for another host or a later time. */
static bool is_stranded(const Job *job)
{
    return job->run->stage == RUN_WAITING &&
           (!account_takes_jobs(job->account) || job->account->tenant->quotas[QUOTA_CONCURRENT_RUNS] == 0);
}

static void settle(Job *job)
{
    if (job->run && (!job->is_wanted || is_stranded(job)))
        run_stop(job->run);
    else if (!job->run && !job->is_recording)
        record(job);
    job->is_wanted = false;
}

static void on_renewed(void *context, CallStatus status, Str answer)
{
    Gateway *gateway = context;
    Jobs *jobs = gateway->jobs;
    jobs->is_renewing = false;
    jobs->has_lease = status == CALL_OK;
    if (!jobs->has_lease)
        return;
    for (Field held[HELD_FIELD_COUNT]; fields_take(&answer, "tttn", held);)
        compare(gateway, held);
    for (size_t i = 0; i < JOB_BUCKETS; i++)
        for (Job *job = LIST_FIRST(&jobs->held[i]); job; job = LIST_NEXT(job, link))
            settle(job);
}

/* A claim that is sent next reaches the store after the lease does. */
void jobs_resume(Gateway *gateway)
{
    Jobs *jobs = gateway->jobs;
    if (!jobs->is_renewing)
        jobs->has_lease = jobs->is_renewing =
            store_ask(&gateway->store, "", STORE_LEASE, FIELDS(FIELD_TEXT(str_from(jobs->holder.text))),
                      on_renewed, gateway);
}

static void on_news(void *context, News news, Str text)
{
    Gateway *gateway = context;
    Account *account = news == NEWS_QUEUED ? account_by_data_key(gateway, text) : NULL;
    if (account)
        jobs_notice(account);
    if (news == NEWS_ENDED)
        job_waiters_wake(gateway, text);
    if (news == NEWS_CANCELLING)
        for (Job *job = first_like(gateway, text); job; job = LIST_NEXT(job, link))
            if (job->run && str_is(text, job->id.text))
                run_stop(job->run);
}

void jobs_init(Gateway *gateway)
{
    gateway->jobs = must(calloc(1, sizeof *gateway->jobs));
    gateway->jobs->holder = uuid_new();
    gateway->store.on_news = on_news;
    gateway->store.news_context = gateway;
}
