/* Connecting to PostgreSQL, and hearing from the other hosts. Runs in the store. */
#include "broker/store/postgresql/link.h"

/*
 * The timeouts free what a frozen host has locked, well within a lease. Plans are kept while tables grow from
 * nothing, so the planner is told what is true of all our statements: each has an index.
 */
static const char session_settings[] =
    "SET idle_in_transaction_session_timeout = '4s'; SET lock_timeout = '5s';"
    "SET default_transaction_isolation = 'read committed'; SET plan_cache_mode = force_generic_plan;"
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;"
    "SET enable_mergejoin = off; SET jit = off; SET client_min_messages = error;"
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = "
    "'off';"
    "LISTEN " NEWS_CHANNEL;

Str link_option(const PQconninfoOption *options, const char *name)
{
    while (options->keyword && strcmp(options->keyword, name) != 0)
        options++;
    return str_from(options->keyword ? options->val : NULL);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* The URL, which is given as `dbname`, overrides the options before it. Those after it override the URL. */
static PGconn *open_connection(const Link *link)
{
    const char *const options[][2] = {
        {"connect_timeout", "5"},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "2"},
        {"tcp_user_timeout", "15000"},
        {"target_session_attrs", "read-write"},
        {"dbname", link->url},
        {"password", link->password},
        {"gssencmode", "disable"},
        {"application_name", APPLICATION_NAME},
    };
    const char *keys[COUNT_OF(options) + 1] = {0};
    const char *values[COUNT_OF(options) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    return must(PQconnectdbParams(keys, values, true));
}

bool link_connect(Link *link, Error *err)
{
    PGconn *connection = link->connection = open_connection(link);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PGresult *result = PQstatus(connection) == CONNECTION_OK ? PQexec(connection, session_settings) : NULL;
    bool ok = PQresultStatus(result) == PGRES_COMMAND_OK && PQenterPipelineMode(connection);
    PQclear(result);
    if (ok)
        return true;
    Str lines = str_from(PQerrorMessage(connection));
    Str first = str_cut(&lines, '\n');
    error_set(err, ERR_CONFIG, "cannot use PostgreSQL: %.*s", (int)min_size(first.len, 400), first.ptr);
    link_drop(link);
    return false;
}

void link_drop(Link *link)
{
    if (link->readable)
        event_free(link->readable);
    PQfinish(link->connection);
    link->readable = NULL;
    link->connection = NULL;
}

static void on_readable(int fd, short events, void *context)
{
    (void)fd;
    Link *link = context;
    if (events & EV_READ && !PQconsumeInput(link->connection)) {
        link_drop(link);
        return;
    }
    for (PGnotify *news; (news = PQnotifies(link->connection)); PQfreemem(news))
        if (news->be_pid != PQbackendPID(link->connection)) /* Our own has been passed on already. */
            link->on_news(link->news_context, str_from(news->extra));
}

void link_watch(Link *link)
{
    if (!link->loop || !link->connection)
        return;
    if (!link->readable) {
        link->readable =
            must(event_new(link->loop, PQsocket(link->connection), EV_READ | EV_PERSIST, on_readable, link));
        event_add(link->readable, NULL);
    }
    event_active(link->readable, 0, 0);
}
