/* The job endpoints. Runs in the gateway. Every request to the store names the caller's tenant and no other.
 */
#include "gateway/job_routes.h"

#include "gateway/accounts.h"
#include "gateway/jobs.h"
#include "gateway/store_link.h"
#include "lib/digest.h"
#include "lib/json.h"
#include "lib/options.h"
#include "lib/uuid.h"

#include <unistr.h>

enum {
    KEY_MAX_BYTES = 255,
    WAIT_MAX_S = 60,
    WAITERS_MAX = 1024,   /* For each tenant, so that none takes up all the connections. */
    LOOK_AGAIN_MS = 2000, /* In case the news of a job's end is lost. */
    PAGE_DEFAULT = 100,
    PAGE_MAX = 1000,
};

/* A caller who is waiting for a job to end. */
typedef struct Waiter {
    LIST_ENTRY(Waiter) link;
    Exchange *exchange;
    Account *account;
    Uuid id;
    int64_t until_ms;
    bool cancels;
    struct event *timer; /* Not pending while the store is being asked. */
} Waiter;

bool exchange_expect_object(Exchange *exchange, Str body)
{
    Error err;
    if (json_check(body, &err) && (str_starts(str_trim(body), "{") ||
                                   error_set(&err, ERR_BAD_REQUEST, "the body must be a JSON object")))
        return true;
    bool unreadable = strcmp(err.code, ERR_TOO_DEEP) == 0 || u8_check((const uint8_t *)body.ptr, body.len);
    exchange_refuse(exchange, (Refusal){unreadable ? 400 : 422, err.code, err.message});
    return false;
}

void job_enqueue(Exchange *exchange, Str workflow, Str request, Str overlay)
{
    Account *account = exchange->account;
    const int64_t *quotas = account->tenant->quotas;
    Str given_key = str_from(exchange_header(exchange, "Idempotency-Key"));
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

static void waiter_free(Waiter *waiter)
{
    waiter->account->waiters--;
    LIST_REMOVE(waiter, link);
    event_free(waiter->timer);
    free(waiter);
}

static void on_job(void *context, CallStatus status, Str job)
{
    Waiter *waiter = context;
    Exchange *exchange = waiter->exchange;
    bool is_unfinished = status == CALL_OK && !str_starts(job, "{\"status\":\"done\"");
    if (is_unfinished && now_ms() < waiter->until_ms && !exchange->gateway->is_draining) {
        timer_start(waiter->timer, min_i64(waiter->until_ms - now_ms(), LOOK_AGAIN_MS));
        return;
    }
    bool is_pending_cancel = waiter->cancels && is_unfinished;
    waiter_free(waiter);
    if (is_pending_cancel)
        exchange_reply(exchange, 202, job);
    else
        exchange_relay(exchange, status, job);
}

/* News comes in order with answers, so an end that this look misses is followed by a wake. */
static void look(Waiter *waiter, StoreOperation operation)
{
    if (!exchange_ask(waiter->exchange, operation, FIELDS(FIELD_TEXT(str_from(waiter->id.text))), on_job,
                      waiter))
        waiter_free(waiter);
}

static void on_time_to_look(int fd, short events, void *waiter)
{
    (void)fd, (void)events;
    look(waiter, STORE_JOB_GET);
}

void job_waiters_wake(Gateway *gateway, Str id)
{
    Waiter *waiter = NULL;
    LIST_FOREACH (waiter, &gateway->waiters[str_hash(id) % WAITER_BUCKETS], link)
        if (str_is(id, waiter->id.text) && evtimer_pending(waiter->timer, NULL))
            timer_start(waiter->timer, 0);
}

static void wait_for(Exchange *exchange, Str id, int64_t wait_ms, bool cancels)
{
    Uuid known = {0};
    if (!str_to_c(id, known.text, sizeof known.text)) {
        exchange_refuse_for(exchange, CALL_NOT_FOUND, STR("job not found"));
        return;
    }
    if (wait_ms && exchange->account->waiters >= WAITERS_MAX) {
        exchange_refuse(exchange, (Refusal){429, "TOO_MANY_WAITERS",
                                            "Too many of this tenant's requests are waiting for jobs"});
        return;
    }
    exchange->account->waiters++;
    Waiter *waiter = must(malloc(sizeof *waiter));
    *waiter = (Waiter){.exchange = exchange,
                       .account = exchange->account,
                       .id = known,
                       .until_ms = now_ms() + wait_ms,
                       .cancels = cancels,
                       .timer = must(evtimer_new(exchange->gateway->loop, on_time_to_look, waiter))};
    LIST_INSERT_HEAD(&exchange->gateway->waiters[str_hash(id) % WAITER_BUCKETS], waiter, link);
    look(waiter, cancels ? STORE_JOB_CANCEL : STORE_JOB_GET);
}

void job_route_result(Exchange *exchange, Str id)
{
    const char *wait = exchange_argument(exchange, "wait");
    char *end = NULL;
    double wait_s = wait ? strtod(wait, &end) : 0;
    if (wait && (end == wait || *end || !(wait_s >= 0)))
        exchange_refuse(exchange, (Refusal){422, ERR_BAD_REQUEST, "wait is a number of seconds"});
    else
        wait_for(exchange, id, (int64_t)((wait_s < WAIT_MAX_S ? wait_s : WAIT_MAX_S) * 1000), false);
}

void job_route_cancel(Exchange *exchange, Str id)
{
    wait_for(exchange, id, (int64_t)WAIT_MAX_S * 1000, true);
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
