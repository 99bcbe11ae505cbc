/*
 * Group commit. Runs in the store. A transaction first locks each tenant that it may write for, so a handler
 * can read and then write as if it were alone, however many hosts there are.
 */
#include "broker/store/batch.h"

#include "lib/log.h"

/* The first tenant after `last` that needs a lock, or `last` if there is none. */
static Str next_tenant(const Request *requests, size_t count, Str last)
{
    Str next = last;
    for (size_t i = 0; i < count; i++) {
        Str name = requests[i].fields[0].text;
        if (!requests[i].row->needs_no_lock && str_compare(name, last) > 0 &&
            (str_equal(next, last) || str_compare(name, next) < 0))
            next = name;
    }
    return next;
}

/* Every host takes its locks in the same order, so none waits for another that waits for it. */
static void lock_tenants(Database *database, const Request *requests, size_t count)
{
    for (Str last = STR(""), next; !str_equal(next = next_tenant(requests, count, last), last); last = next)
        database_lock(database, next);
}

/* Lowers `*count` if the answers grow large. */
static CommitOutcome transact(Database *database, Request *requests, size_t *count, Buf *news, Error *err)
{
    AUTO_BUF Buf fresh_news = {0};
    database_begin(database);
    lock_tenants(database, requests, *count);
    int64_t now = database_now_ms(database);
    size_t done = 0;
    for (size_t answer_bytes = 0; done < *count && answer_bytes < BATCH_MAX_BYTES; done++) {
        Request *request = &requests[done];
        buf_free(&request->answer);
        request->status = request->row->run(&(Operation){database, request->fields[0], request->fields + 1,
                                                         now, &request->answer, &fresh_news});
        answer_bytes += request->answer.len;
    }
    *count = done;
    database_notify(database, buf_str(&fresh_news));
    CommitOutcome outcome = database_commit(database, err);
    if (outcome == COMMIT_DONE)
        buf_add(news, buf_str(&fresh_news));
    return outcome;
}

/* A full disk fails every write, so it is logged once a second. */
static void fail(Request *request, const Error *err)
{
    static int64_t logged_s;
    if (now_ms() / 1000 != logged_s)
        LOG_EVENT(LOG_TROUBLE, "store_failed", LOG_TEXT("cause", err->message));
    logged_s = now_ms() / 1000;
    request->status = CALL_UNAVAILABLE;
    buf_free(&request->answer);
    buf_add_c(&request->answer, err->message);
}

/* If the database refuses them together, each is tried alone: a write that fails takes no other with it. */
size_t batch_run(Database *database, Request *requests, size_t count, Buf *news)
{
    Error err;
    count = min_size(count, BATCH_MAX);
    CommitOutcome outcome = transact(database, requests, &count, news, &err);
    for (size_t i = 0; outcome != COMMIT_DONE && i < count; i++)
        if (outcome == COMMIT_FAILED ||
            transact(database, &requests[i], &(size_t){1}, news, &err) != COMMIT_DONE)
            fail(&requests[i], &err);
    return count;
}
