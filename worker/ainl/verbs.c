/* The language's table of adapter verbs. For the adapters that we provide, the catalog comes first. */
#include "worker/ainl/verbs.h"

#include "lib/words.h"
#include "worker/ainl/builtins/builtins.h"

typedef struct {
    const char *adapter;
    EffectKind kind; /* Of a verb that reads. */
    const char *reading, *writing;
} Row;

static const Row rows[] = {
    {"http", KIND_HTTP, "GET HEAD OPTIONS", "POST PUT PATCH DELETE"},
    {"ptc_runner", KIND_HTTP, "HEALTH STATUS", "RUN"},
    {"llm_query", KIND_HTTP, "", "QUERY RUN"},
    {"llm", KIND_HTTP, "", "COMPLETION"},
    {"bridge", KIND_HTTP, "", "POST"},
    {"api", KIND_HTTP, "G", "P POST"},
    {"ext", KIND_HTTP, "G ECHO", "P OP NEXT EXEC RUN"},
    {"web", KIND_HTTP, "SEARCH FETCH GET", "POST"},
    {"a2a", KIND_HTTP, "DISCOVER GET_TASK", "SEND"},
    {"email", KIND_HTTP, "G", ""},
    {"calendar", KIND_HTTP, "G", ""},
    {"social", KIND_HTTP, "G", ""},
    {"x", KIND_HTTP, "SEARCH", "POST_REPLY"},
    {"classify", KIND_HTTP, "", "SCORE_RELEVANCE"},
    {"svc", KIND_HTTP, "CADDY CLOUDFLARED MADDY CRM STATUS", "RESTART START STOP"},
    {"tiktok", KIND_HTTP, "RECENT SEARCH PROFILE VIDEO TRENDING ANALYTICS", ""},
    {"browser", KIND_HTTP, "NAVIGATE READ_PAGE SCREENSHOT RUN_JS WAIT SESSION_STATUS",
     "SCROLL BACK CLICK TYPE SESSION_START CLOSE"},
    {"solana", KIND_HTTP,
     "GET_ACCOUNT GET_BALANCE GET_TOKEN_ACCOUNTS GET_PROGRAM_ACCOUNTS GET_SIGNATURES_FOR_ADDRESS "
     "GET_LATEST_BLOCKHASH GET_PYTH_PRICE HERMES_FALLBACK GET_MARKET_STATE DERIVE_PDA SIMULATE_EVENTS",
     "TRANSFER TRANSFER_SPL INVOKE"},
    {"airtable", KIND_HTTP, "ATTACHMENT_DOWNLOAD WEBHOOK_LIST",
     "ATTACHMENT_UPLOAD WEBHOOK_CREATE WEBHOOK_DELETE"},
    {"supabase", KIND_HTTP,
     "AUTH_GET_USER STORAGE_DOWNLOAD STORAGE_LIST STORAGE_GET_PUBLIC_URL REALTIME_SUBSCRIBE REALTIME_REPLAY "
     "REALTIME_GET_CURSOR",
     "AUTH_SIGN_UP AUTH_SIGN_IN_WITH_PASSWORD AUTH_SIGN_OUT AUTH_RESET_PASSWORD_FOR_EMAIL STORAGE_UPLOAD "
     "STORAGE_REMOVE REALTIME_UNSUBSCRIBE REALTIME_BROADCAST REALTIME_ACK"},
    {"db", KIND_DB_READ, "F G", "P C U D"},
    {"postgres", KIND_DB_READ, "QUERY", "EXECUTE TRANSACTION"},
    {"mysql", KIND_DB_READ, "QUERY", "EXECUTE TRANSACTION"},
    {"crm", KIND_DB_READ, "QUERY", "UPDATE CREATE"},
    {"crm_db", KIND_DB_READ, "F", "P"},
    {"state", KIND_DB_READ, "GET_SEEN_IDS", "MARK_SEEN"},
    {"pggraph", KIND_DB_READ, "TEST_ENABLED STATUS SEARCH TRAVERSE SHORTEST_PATH FIND_RELATED",
     "BUILD AUTO_DISCOVER RESET"},
    {"dynamodb", KIND_DB_READ,
     "GET QUERY SCAN BATCH_GET TRANSACT_GET LIST_TABLES DESCRIBE_TABLE STREAMS_SUBSCRIBE STREAMS_UNSUBSCRIBE",
     "PUT UPDATE DELETE BATCH_WRITE TRANSACT_WRITE"},
    {"airtable", KIND_DB_READ, "LIST FIND GET_TABLE LIST_TABLES LIST_BASES", "CREATE UPDATE DELETE UPSERT"},
    {"supabase", KIND_DB_READ, "FROM SELECT QUERY RPC", "INSERT UPDATE UPSERT DELETE"},
    {"memory", KIND_MEMORY_READ,
     "GET LIST RECALL SEARCH EXPORT_GRAPH MERGE RECALL_PATTERN PATTERN_RECALL EXECUTE",
     "PUT APPEND DELETE PRUNE STORE_PATTERN STORE"},
    {"persona", KIND_MEMORY_READ, "GET LOAD", "UPDATE"},
    {"ainl_graph_memory", KIND_MEMORY_READ,
     "MEMORY_RECALL MEMORY_SEARCH MEMORY_PATTERN_RECALL MEMORY_EXECUTE", "MEMORY_PATCH"},
    {"vector_memory", KIND_MEMORY_READ, "SEARCH LIST_SIMILAR", "UPSERT"},
    {"tool_registry", KIND_MEMORY_READ, "LIST DISCOVER GET", "REGISTER"},
    {"code_context", KIND_MEMORY_READ,
     "QUERY_CONTEXT GET_FULL_SOURCE GET_SKELETON GET_DEPENDENCIES GET_IMPACT COMPRESS_CONTEXT STATS",
     "INDEX"},
    {"cache", KIND_CACHE_READ, "GET", "SET"},
    {"redis", KIND_CACHE_READ, "GET HGET HMGET PING INFO", "SET DELETE INCR DECR HSET HDEL TRANSACTION"},
    {"queue", KIND_QUEUE, "", "PUT"},
    {"redis", KIND_QUEUE, "LLEN SUBSCRIBE", "LPUSH RPUSH LPOP RPOP PUBLISH"},
    {"sqlite", KIND_SQLITE, "QUERY", "EXECUTE"},
    {"fs", KIND_FS, "READ LIST", "WRITE DELETE"},
    {"txn", KIND_TXN, "", "BEGIN COMMIT ROLLBACK"},
    {"tools", KIND_TOOL, "", "CALL"},
    {"langchain_tool", KIND_TOOL, "", "CALL MY_SEARCH_TOOL"},
    {"fanout", KIND_CALL, "", "ALL"},
    {"auth", KIND_CONTROL, "VALIDATE", ""},
    {"wasm", KIND_COMPUTE, "CALL", ""},
};

static VerbInfo core_info(Str verb)
{
    const Builtin *builtin = builtin_verb(verb);
    EffectTier effect = builtin ? builtin->effect : EFFECT_PURE;
    EffectKind kind = effect == EFFECT_PURE      ? KIND_COMPUTE
                      : effect == EFFECT_CONTROL ? KIND_CONTROL
                                                 : KIND_MEMORY_READ;
    return (VerbInfo){builtin && builtin->spellings & AS_VERB, effect, kind};
}

/* Each kind from KIND_DB_READ on is followed by its writing twin. */
static VerbInfo row_info(const Row *row, EffectTier effect)
{
    bool is_twin = effect == EFFECT_IO_WRITE && row->kind >= KIND_DB_READ;
    return (VerbInfo){true, row->kind == KIND_COMPUTE ? EFFECT_PURE : effect, row->kind + is_twin};
}

VerbInfo verb_info(Str adapter, Str verb)
{
    if (str_is(adapter, "core"))
        return core_info(verb);
    const Adapter *catalogued = catalog_find(adapter);
    const Verb *provided = catalogued ? catalog_verb(catalogued, verb) : NULL;
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!str_is(adapter, row->adapter))
            continue;
        if (provided)
            return row_info(row, provided->effect);
        if (text_among_nocase(verb, row->reading))
            return row_info(row, EFFECT_IO_READ);
        if (text_among_nocase(verb, row->writing))
            return row_info(row, EFFECT_IO_WRITE);
    }
    return (VerbInfo){provided != NULL, provided ? provided->effect : EFFECT_IO_WRITE, KIND_NONE};
}

bool verbs_offer(Str adapter, Nearest *verbs, Nearest *adapters)
{
    const Adapter *catalogued = catalog_find(adapter);
    bool is_core = str_is(adapter, "core");
    nearest_offer(adapters, STR("core"));
    for (size_t i = 0; is_core && builtin_at(i); i++)
        if (builtin_at(i)->spellings & AS_VERB)
            nearest_offer(verbs, str_from(builtin_at(i)->name));
    for (const Verb *verb = catalogued ? catalogued->verbs : NULL; verb && verb->name; verb++)
        nearest_offer(verbs, str_from(verb->name));
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++) {
        nearest_offer(adapters, str_from(row->adapter));
        if (str_is(adapter, row->adapter)) {
            nearest_offer_words(verbs, row->reading);
            nearest_offer_words(verbs, row->writing);
        }
    }
    return catalogued != NULL;
}
