/*
 * Group commit. Runs in the store. A transaction first locks each tenant that it may write for, so a handler
 * can read and then write as if it were alone, however many hosts there are.
 */
#include "broker/store/batch.h"

#include "lib/log.h"

static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

/* Every host takes its locks in the same order, so none waits for another that waits for it. */
static void lock_tenants(Database *database, const Request *requests, size_t count)
{
    Str names[BATCH_MAX];
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!requests[i].row->needs_no_lock)
            names[name_count++] = requests[i].fields[0].text;
    qsort(names, name_count, sizeof *names, compare_names);
    for (size_t i = 0; i < name_count; i++)
        if (i == 0 || !str_equal(names[i], names[i - 1]))
            database_lock(database, names[i]);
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
