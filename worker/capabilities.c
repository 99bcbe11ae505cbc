/* Describing a grant, from the tables that dispatch its verbs. Runs in the worker, on no tenant's input. */
#include "worker/capabilities.h"

#include "worker/ainl/builtins/builtins.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/emit/members.h"

static void add_verb(Host *host, Value verbs, const Adapter *adapter, const char *name, EffectTier effect)
{
    CLEANUP(arena_free) Arena scratch = {.budget = &host->budget};
    Error unused;
    if (grant_admits(&host->grant, (Use){str_from(adapter->name), effect}, &unused))
        map_set(&host->heap, verbs, value_string(&host->heap, text_upper_ascii(&scratch, str_from(name))),
                value_null());
}

/* A map, for its keys. */
static Value usable_verbs(Host *host, const Adapter *adapter)
{
    Value verbs = value_map(&host->heap, 0);
    for (const Verb *verb = adapter->verbs; verb && verb->name; verb++)
        add_verb(host, verbs, adapter, verb->name, verb->effect);
    for (size_t i = 0; catalog_id(adapter) == ADAPTER_CORE && builtin_at(i); i++)
        if (builtin_at(i)->spellings & AS_VERB)
            add_verb(host, verbs, adapter, builtin_at(i)->name, builtin_at(i)->effect);
    return verbs;
}

static void emit_adapter(Buf *out, const Adapter *adapter, Value verbs)
{
    if (map_len(verbs) == 0)
        return;
    emit_object(out, adapter->name);
    emit_text(out, "support_tier", "core");
    emit_keys(out, "verbs", verbs);
    emit_text(out, "effect_default", catalog_id(adapter) == ADAPTER_CORE ? "pure" : "io");
    emit_text(out, "recommended_lane", "canonical");
    emit_text(out, "privilege_tier", privilege_tier_names[adapter->tier]);
    emit_bool(out, "destructive", adapter->destructive);
    emit_bool(out, "network_facing", adapter->tier == TIER_NETWORK);
    emit_bool(out, "sandbox_safe", adapter->tier < TIER_NETWORK);
    emit_object_end(out);
}

void capabilities_serve(Host *host)
{
    Buf out = {.budget = &host->budget};
    host->grant.enabled &= ~host->unusable;
    buf_add_c(&out, "{\"schema_version\":\"1.1\",\"runtime_version\":\"" RUNTIME_VERSION "\","
                    "\"policy_support\":true,\"host_security_env\":{}");
    emit_object(&out, "adapters");
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++)
        emit_adapter(&out, catalog_at(id), usable_verbs(host, catalog_at(id)));
    emit_object_end(&out);
    emit_object(&out, "limits");
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (host->grant.limits[limit] != LIMIT_NONE)
            emit_int(&out, limit_names[limit], host->grant.limits[limit]);
    emit_object_end(&out);
    emit_object_end(&out);
    host_reply(host, OUTCOME_OK, "", buf_str(&out));
}
