/* The table of adapters. Pure data, used by every process that applies policy. */
#include "policy/catalog.h"

#include <assert.h>

const char *const privilege_tier_names[TIER_COUNT] = {"pure", "local_state", "network", "operator_sensitive"};
const char *const effect_tier_names[EFFECT_COUNT] = {"pure", "io-read", "io-write", "control", "meta"};

static const Verb http_verbs[] = {
    [HTTP_GET] = {"GET", EFFECT_IO_READ, 1},         [HTTP_HEAD] = {"HEAD", EFFECT_IO_READ, 1},
    [HTTP_OPTIONS] = {"OPTIONS", EFFECT_IO_READ, 1}, [HTTP_DELETE] = {"DELETE", EFFECT_IO_WRITE, 1},
    [HTTP_POST] = {"POST", EFFECT_IO_WRITE, 1},      [HTTP_PUT] = {"PUT", EFFECT_IO_WRITE, 1},
    [HTTP_PATCH] = {"PATCH", EFFECT_IO_WRITE, 1},    {0},
};

/* A Get is a write: it hides the message from other consumers. */
static const Verb queue_verbs[] = {
    [QUEUE_PUT] = {"PUT", EFFECT_IO_WRITE, 2},
    [QUEUE_GET] = {"GET", EFFECT_IO_WRITE, 1},
    [QUEUE_ACK] = {"ACK", EFFECT_IO_WRITE, 2},
    [QUEUE_LEN] = {"LEN", EFFECT_IO_READ, 1},
    {0},
};

static const Verb cache_verbs[] = {
    [CACHE_GET] = {"GET", EFFECT_IO_READ, 1},
    [CACHE_SET] = {"SET", EFFECT_IO_WRITE, 2},
    [CACHE_DELETE] = {"DELETE", EFFECT_IO_WRITE, 1},
    {0},
};

static const Verb memory_verbs[] = {
    [MEMORY_PUT] = {"PUT", EFFECT_IO_WRITE, 4},
    [MEMORY_APPEND] = {"APPEND", EFFECT_IO_WRITE, 4},
    [MEMORY_GET] = {"GET", EFFECT_IO_READ, 3},
    [MEMORY_DELETE] = {"DELETE", EFFECT_IO_WRITE, 3},
    [MEMORY_LIST] = {"LIST", EFFECT_IO_READ, 1},
    [MEMORY_PRUNE] = {"PRUNE", EFFECT_IO_WRITE, 0},
    {0},
};

static const Verb sql_verbs[] = {
    [SQL_QUERY] = {"QUERY", EFFECT_IO_READ, 1},
    [SQL_EXECUTE] = {"EXECUTE", EFFECT_IO_WRITE, 1},
    {0},
};

static const Verb fs_verbs[] = {
    [FS_READ] = {"READ", EFFECT_IO_READ, 1},      [FS_READLINES] = {"READLINES", EFFECT_IO_READ, 1},
    [FS_LIST] = {"LIST", EFFECT_IO_READ, 1},      [FS_EXISTS] = {"EXISTS", EFFECT_IO_READ, 1},
    [FS_WRITE] = {"WRITE", EFFECT_IO_WRITE, 2},   [FS_MKDIR] = {"MKDIR", EFFECT_IO_WRITE, 1},
    [FS_DELETE] = {"DELETE", EFFECT_IO_WRITE, 1}, {0},
};

static const Verb bridge_verbs[] = {{"POST", EFFECT_IO_WRITE, 1}, {"CALL", EFFECT_IO_WRITE, 1}, {0}};
static const Verb fanout_verbs[] = {{"ALL", EFFECT_CONTROL, 1}, {0}};
static const Verb llm_query_verbs[] = {{"QUERY", EFFECT_IO_WRITE, 1}, {"RUN", EFFECT_IO_WRITE, 1}, {0}};
static const Verb llm_verbs[] = {{"COMPLETION", EFFECT_IO_WRITE, 1}, {0}};

static const Verb ptc_verbs[] = {
    [PTC_RUN] = {"RUN", EFFECT_IO_WRITE, 1},
    [PTC_HEALTH] = {"HEALTH", EFFECT_IO_READ, 0},
    [PTC_STATUS] = {"STATUS", EFFECT_IO_READ, 0},
    {0},
};

static const Adapter adapters[] = {
    [ADAPTER_CORE] = {.name = "core", .tier = TIER_PURE},
    [ADAPTER_HTTP] = {"http", TIER_NETWORK, .destructive = true, .on_request = true, .verbs = http_verbs},
    [ADAPTER_QUEUE] = {"queue", TIER_LOCAL_STATE, .destructive = true, .verbs = queue_verbs},
    [ADAPTER_CACHE] = {"cache", TIER_LOCAL_STATE, .destructive = true, .verbs = cache_verbs},
    [ADAPTER_MEMORY] = {"memory", TIER_LOCAL_STATE, .destructive = true, .verbs = memory_verbs},
    [ADAPTER_SQLITE] = {"sqlite", TIER_LOCAL_STATE, .destructive = true, .on_request = true,
                        .verbs = sql_verbs},
    [ADAPTER_FS] = {"fs", TIER_LOCAL_STATE, .destructive = true, .on_request = true, .verbs = fs_verbs},
    [ADAPTER_BRIDGE] = {"bridge", TIER_NETWORK, .destructive = true, .on_request = true,
                        .verbs = bridge_verbs},
    [ADAPTER_FANOUT] = {"fanout", TIER_PURE, .verbs = fanout_verbs},
    [ADAPTER_PTC_RUNNER] = {"ptc_runner", TIER_NETWORK, .destructive = true, .opt_in = true,
                            .verbs = ptc_verbs},
    [ADAPTER_LLM_QUERY] = {"llm_query", TIER_NETWORK, .destructive = true, .opt_in = true,
                           .verbs = llm_query_verbs},
    [ADAPTER_LLM] = {"llm", TIER_NETWORK, .opt_in = true, .verbs = llm_verbs},

    /* Not provided. They are listed so that a policy can name them, and refuses the workflows that do. */
    {.name = "a2a", .tier = TIER_NETWORK},
    {.name = "agent", .tier = TIER_OPERATOR_SENSITIVE, .destructive = true},
    {.name = "ainl_graph_memory", .tier = TIER_LOCAL_STATE},
    {.name = "airtable", .tier = TIER_NETWORK, .destructive = true},
    {.name = "api", .tier = TIER_NETWORK, .destructive = true},
    {.name = "auth", .tier = TIER_OPERATOR_SENSITIVE},
    {.name = "browser", .tier = TIER_NETWORK},
    {.name = "calendar", .tier = TIER_NETWORK},
    {.name = "classify", .tier = TIER_NETWORK, .destructive = true},
    {.name = "code_context", .tier = TIER_LOCAL_STATE},
    {.name = "crm", .tier = TIER_NETWORK, .destructive = true},
    {.name = "crm_db", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "db", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "dynamodb", .tier = TIER_NETWORK, .destructive = true},
    {.name = "email", .tier = TIER_NETWORK},
    {.name = "ext", .tier = TIER_OPERATOR_SENSITIVE, .destructive = true},
    {.name = "extras", .tier = TIER_OPERATOR_SENSITIVE},
    {.name = "github", .tier = TIER_NETWORK, .destructive = true},
    {.name = "langchain_tool", .tier = TIER_NETWORK, .destructive = true},
    {.name = "mysql", .tier = TIER_NETWORK, .destructive = true},
    {.name = "openclaw_memory", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "openclaw_token_tracker", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "persona", .tier = TIER_LOCAL_STATE},
    {.name = "pggraph", .tier = TIER_NETWORK, .destructive = true},
    {.name = "postgres", .tier = TIER_NETWORK, .destructive = true},
    {.name = "redis", .tier = TIER_NETWORK, .destructive = true},
    {.name = "social", .tier = TIER_NETWORK},
    {.name = "solana", .tier = TIER_NETWORK, .destructive = true},
    {.name = "state", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "supabase", .tier = TIER_NETWORK, .destructive = true},
    {.name = "svc", .tier = TIER_OPERATOR_SENSITIVE},
    {.name = "tiktok", .tier = TIER_NETWORK},
    {.name = "tool_registry", .tier = TIER_LOCAL_STATE},
    {.name = "tools", .tier = TIER_OPERATOR_SENSITIVE, .destructive = true},
    {.name = "txn", .tier = TIER_LOCAL_STATE, .destructive = true},
    {.name = "vector_memory", .tier = TIER_LOCAL_STATE},
    {.name = "wasm", .tier = TIER_PURE},
    {.name = "web", .tier = TIER_NETWORK},
    {.name = "x", .tier = TIER_NETWORK, .destructive = true},
};
static_assert(COUNT_OF(adapters) <= 64, "an AdapterSet has one bit a row");

const Adapter *catalog_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(adapters); i++)
        if (str_is(name, adapters[i].name))
            return &adapters[i];
    return NULL;
}

const Adapter *catalog_at(AdapterId id)
{
    return &adapters[id];
}

AdapterId catalog_id(const Adapter *adapter)
{
    return (AdapterId)(adapter - adapters);
}

const Verb *catalog_verb(const Adapter *adapter, Str name)
{
    for (const Verb *verb = adapter->verbs; verb && verb->name; verb++)
        if (str_is_nocase(name, verb->name))
            return verb;
    return NULL;
}
