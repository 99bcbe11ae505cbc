/* The connection to PostgreSQL, which is made again whenever it is lost. */
#pragma once

#include "broker/store/database.h"

#include <postgresql/libpq-fe.h>

#define APPLICATION_NAME "ainl-store"
#define NEWS_CHANNEL "ainl_news"

typedef struct {
    char *url, *password;
    PGconn *connection; /* NULL while there is none. It is in pipeline mode. */
    int64_t retry_at_ms;
    struct event_base *loop; /* NULL if nobody listens. */
    struct event *readable;
    DatabaseNews *on_news;
    void *news_context;
} Link;

/* From what PQconninfoParse gave. Empty if the option is not set. */
Str link_option(const PQconninfoOption *options, const char *name);

/* For a link without a connection. The error is for the operator: it names the server and the role. */
MUST_USE bool link_connect(Link *link, Error *err);
void link_drop(Link *link);

/* Has any news that has come, or comes later, passed on from the event loop. */
void link_watch(Link *link);

/* Connects, without confining the process or migrating. `password` may be empty. Fatal on failure. */
Database *postgresql_open(Str url, Str password);
