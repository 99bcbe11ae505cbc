/*
 * Every adapter that AINL knows by name, and what policy needs to know of it. The worker's early check,
 * the broker's decision and /capabilities all read this one table.
 */
#pragma once

#include "lib/str.h"

typedef enum { TIER_PURE, TIER_LOCAL_STATE, TIER_NETWORK, TIER_OPERATOR_SENSITIVE, TIER_COUNT } PrivilegeTier;

/* What a step does. AINL calls these effect tiers; its coarser `effect` (pure, io, meta) follows from them.
 */
typedef enum {
    EFFECT_PURE,
    EFFECT_IO_READ,
    EFFECT_IO_WRITE,
    EFFECT_CONTROL,
    EFFECT_META,
    EFFECT_COUNT
} EffectTier;

extern const char *const privilege_tier_names[TIER_COUNT];
extern const char *const effect_tier_names[EFFECT_COUNT];

/* The adapters that we provide come first in the catalog, in this order. */
typedef enum {
    ADAPTER_CORE,
    ADAPTER_HTTP,
    ADAPTER_QUEUE,
    ADAPTER_CACHE,
    ADAPTER_MEMORY,
    ADAPTER_SQLITE,
    ADAPTER_FS,
    ADAPTER_BRIDGE,
    ADAPTER_FANOUT,
    ADAPTER_PTC_RUNNER,
    ADAPTER_LLM_QUERY,
    ADAPTER_LLM,
    ADAPTER_PROVIDED_COUNT,
} AdapterId;

typedef struct {
    const char *name; /* Upper case. */
    EffectTier effect;
    uint8_t min_args;
} Verb;

typedef struct {
    const char *name;
    PrivilegeTier tier;
    bool destructive;
    bool on_request; /* If a request has `adapters.enable`, it must be there. */
    bool opt_in;     /* Off until the operator enables it. */
    /* Ends with an empty row. NULL for core, which is the engine's, and for those not provided. */
    const Verb *verbs;
} Adapter;

/* A set of catalog rows, one bit each. */
typedef uint64_t AdapterSet;

/* The row for a name, which is case-sensitive, or NULL. */
const Adapter *catalog_find(Str name);
const Adapter *catalog_at(AdapterId id);
AdapterId catalog_id(const Adapter *adapter);

static inline AdapterSet catalog_bit(const Adapter *adapter)
{
    return (AdapterSet)1 << catalog_id(adapter);
}

static inline AdapterSet catalog_bit_of(AdapterId id)
{
    return (AdapterSet)1 << id;
}

/* The adapter's verb of that name, in any case, or NULL. */
const Verb *catalog_verb(const Adapter *adapter, Str name);

/* Each adapter's verbs, in the order of its rows. */
typedef enum { HTTP_GET, HTTP_HEAD, HTTP_OPTIONS, HTTP_DELETE, HTTP_POST, HTTP_PUT, HTTP_PATCH } HttpVerb;
typedef enum { QUEUE_PUT, QUEUE_GET, QUEUE_ACK, QUEUE_LEN } QueueVerb;
typedef enum { CACHE_GET, CACHE_SET, CACHE_DELETE } CacheVerb;
typedef enum { MEMORY_PUT, MEMORY_APPEND, MEMORY_GET, MEMORY_DELETE, MEMORY_LIST, MEMORY_PRUNE } MemoryVerb;
typedef enum { SQL_QUERY, SQL_EXECUTE } SqlVerb;
typedef enum { FS_READ, FS_READLINES, FS_LIST, FS_EXISTS, FS_WRITE, FS_MKDIR, FS_DELETE } FsVerb;
typedef enum { PTC_RUN, PTC_HEALTH, PTC_STATUS } PtcVerb;
