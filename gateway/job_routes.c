/* Adding, listing and deleting jobs. Runs in the gateway, and names only the caller's tenant to the store. */
#include "gateway/job_routes.h"

#include "gateway/accounts.h"
#include "gateway/jobs.h"
#include "gateway/store_link.h"
#include "lib/digest.h"
#include "lib/options.h"

enum {
    KEY_MAX_BYTES = 255,
    PAGE_DEFAULT = 100,
    PAGE_MAX = 1000,
};

void job_enqueue(Exchange *exchange, Str workflow, Str request, Str overlay)
{
    Account *account = exchange->account;
    const int64_t *quotas = account->tenant->quotas;
    Str given_key = str_trim(str_from(exchange_header(exchange, "Idempotency-Key")));
    if (given_key.len > KEY_MAX_BYTES) {
        exchange_refuse(exchange,
                        (Refusal){422, ERR_BAD_REQUEST, "An Idempotency-Key has at most 255 bytes"});
        return;
    }
    /* Each workflow has its own keys, so the holder of one's token cannot use up, or probe, any other's. */
    Sha256 key =
        given_key.len ? sha256_of(str_from(sha256_of(workflow, STR("")).hex), given_key) : (Sha256){""};
    Sha256 digest = given_key.len ? sha256_of(workflow.len ? overlay : request, STR("")) : (Sha256){""};
    Field job[] = {
        [JOB_REQUEST] = FIELD_TEXT(request),
        [JOB_OVERLAY] = FIELD_TEXT(overlay),
        [JOB_WORKFLOW] = FIELD_TEXT(workflow),
        [JOB_IDEMPOTENCY_KEY] = FIELD_TEXT(str_from(key.hex)),
        [JOB_DIGEST] = FIELD_TEXT(str_from(digest.hex)),
        [JOB_MAY_REPEAT] = FIELD_NUMBER(!exchange->has_workflow_token &&
                                        option_is_true(exchange_argument(exchange, "rerun"))),
        [JOB_STORAGE_QUOTA] = FIELD_NUMBER(quotas[QUOTA_STORAGE_BYTES]),
        [JOB_QUEUE_QUOTA] = FIELD_NUMBER(quotas[QUOTA_QUEUED_JOBS]),
        [JOB_KEEP_MS] = FIELD_NUMBER(quotas[QUOTA_JOB_RETENTION_S] * 1000),
    };
    if (!account_admit_rate(exchange) ||
        !exchange_ask(exchange, STORE_JOB_ADD, job, COUNT_OF(job), exchange_relay, exchange))
        return;
    buf_free(&exchange->body);
    jobs_notice(account);
}

void job_route_enqueue(Exchange *exchange, Str name)
{
    (void)name;
    Str request = str_without_bom(buf_str(&exchange->body));
    if (exchange_expect_object(exchange, request))
        job_enqueue(exchange, STR(""), request, STR(""));
}

/* A bit for each JobState that `status` stands for. */
static int64_t states_named(Str status)
{
    int64_t states = 0;
    for (JobState state = 0; state < JOB_STATE_COUNT; state++)
        if (!status.len || str_is(status, job_state_names[state]) ||
            (str_is(status, "done") && state >= JOB_SUCCEEDED))
            states |= 1 << state;
    return states;
}

/* Leaves `*number` as it is if the argument is absent or empty. */
static bool read_count(const Exchange *exchange, const char *name, int64_t max, int64_t *number)
{
    Str text = str_from(exchange_argument(exchange, name));
    return !text.len || (str_to_int(text, number) && *number >= 1 && *number <= max);
}

void job_route_list(Exchange *exchange, Str name)
{
    (void)name;
    int64_t states = states_named(str_from(exchange_argument(exchange, "status")));
    int64_t from = INT64_MAX;
    int64_t count = PAGE_DEFAULT;
    const char *problem = !states
                              ? "status is queued, running, done, succeeded, failed, cancelled or interrupted"
                          : !read_count(exchange, "limit", PAGE_MAX, &count) ? "limit is from 1 to 1000"
                          : !read_count(exchange, "from", INT64_MAX, &from)  ? "from is the last page's next"
                                                                             : NULL;
    if (problem)
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, problem});
    else
        exchange_ask(exchange, STORE_JOB_LIST,
                     FIELDS(FIELD_NUMBER(states), FIELD_NUMBER(from), FIELD_NUMBER(count)), exchange_relay,
                     exchange);
}

void job_route_delete(Exchange *exchange, Str id)
{
    exchange_ask(exchange, STORE_JOB_DELETE, FIELDS(FIELD_TEXT(id)), exchange_relay, exchange);
}
